# shellcheck shell=bash

# make_tree ROOT VFS: the least of a machine for ZES_SHIM_ROOT. It has one xe card with no PMU, and
# up to 7 VFs, of which VF N is on VFIO as /dev/vfio/N.
make_tree() {
  local devices=$1/sys/bus/pci/devices vf
  local card=$devices/0000:03:00.0
  mkdir -p "$card"/{tile0/gt0,drm/card0,drm/renderD128}
  echo 0x8086 >"$card/vendor"
  echo 0xe211 >"$card/device"
  echo 0x030000 >"$card/class"
  echo 7 >"$card/sriov_totalvfs"
  echo "$2" >"$card/sriov_numvfs"
  ln -s ../../drivers/xe "$card/driver"
  for ((vf = 1; vf <= $2; vf++)); do
    mkdir "$devices/0000:03:00.$vf"
    ln -s "../0000:03:00.$vf" "$card/virtfn$((vf - 1))"
    ln -s ../../drivers/vfio-pci "$devices/0000:03:00.$vf/driver"
    ln -s "../iommu_groups/$vf" "$devices/0000:03:00.$vf/iommu_group"
  done
}

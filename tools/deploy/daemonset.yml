# One exporter on each node. Set the image to yours, built from the Containerfile. The namespace
# must allow privileged pods, because of hostPID and the capabilities.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: zes-top
  labels:
    app.kubernetes.io/name: zes-top
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: zes-top
  template:
    metadata:
      labels:
        app.kubernetes.io/name: zes-top
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9733"
    spec:
      # The owners of VFs are found in the host's /proc.
      hostPID: true
      automountServiceAccountToken: false
      # Add the label of your GPU nodes.
      nodeSelector:
        kubernetes.io/os: linux
      volumes:
        - name: snapshots
          emptyDir:
            medium: Memory
      containers:
        # It has the rights, and listens to nobody.
        - name: sampler
          image: your-registry/zes-top:your-tag
          args: [serve, --listen, none, --publish, "file:/run/gpu/host"]
          volumeMounts:
            - name: snapshots
              mountPath: /run/gpu
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 128Mi
              # Every GPU's nodes, from Intel's device plugin under -enable-monitoring.
              gpu.intel.com/monitoring: 1
          securityContext:
            # Kubernetes gives added capabilities to root only.
            runAsUser: 0
            # SYS_ADMIN can go where kernel.perf_event_paranoid is 2 or less, unless CRI-O's
            # filter asks for it.
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN, PERFMON, SYS_PTRACE, DAC_READ_SEARCH]
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            # The default profile hides the descriptors of processes outside containers.
            # This field needs Kubernetes 1.30.
            appArmorProfile:
              type: Unconfined
        - name: exporter
          image: your-registry/zes-top:your-tag
          args: [serve, --backend, "relay:/run/gpu/host", --listen, "0.0.0.0:9733"]
          volumeMounts:
            - name: snapshots
              mountPath: /run/gpu
              readOnly: true
          ports:
            - name: metrics
              containerPort: 9733
          readinessProbe:
            httpGet:
              path: /metrics
              port: metrics
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 128Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            capabilities:
              drop: [ALL]
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault

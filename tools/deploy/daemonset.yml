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
      containers:
        - name: zes-top
          image: your-registry/zes-top:your-tag
          args: [serve, --listen, "0.0.0.0:9733"]
          ports:
            - name: metrics
              containerPort: 9733
          readinessProbe:
            httpGet:
              path: /metrics
              port: metrics
          resources:
            requests:
              cpu: 20m
              memory: 64Mi
            limits:
              memory: 256Mi
          securityContext:
            # Kubernetes gives added capabilities to root only.
            runAsUser: 0
            capabilities:
              drop: [ALL]
              add: [PERFMON, SYS_PTRACE, DAC_READ_SEARCH]
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # With PERFMON, the default filter lets perf_event_open through.
            seccompProfile:
              type: RuntimeDefault
            # The default profile hides the descriptors of processes outside containers.
            # This field needs Kubernetes 1.30.
            appArmorProfile:
              type: Unconfined

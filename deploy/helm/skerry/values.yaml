# The chart's settings, with their defaults. values.schema.json refuses any other key.

image:
  # No image is published. Build deploy/docker/Dockerfile, and push it where the cluster can pull.
  repository: skerry
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of secrets.
  pullSecrets: []

log:
  level: info
  format: json

# For every pod. Where the platform assigns ids, as OpenShift does, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

coordinator:
  # "[::]" on a cluster with IPv6.
  bind: 0.0.0.0
  # Further flags of "coordinator serve", such as ["--keep=7d", "--verify=0.01"].
  args: []
  # Kubernetes does not let an upgrade change these. To grow the volume, edit its claim.
  storage:
    size: 50Gi
    # Empty means the cluster's default.
    className: ""
    # A claim to use instead, such as one restored from a snapshot.
    existingClaim: ""
  resources:
    requests: {cpu: "1", memory: 1Gi}
  env: {}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

service:
  type: ClusterIP
  port: 7400
  annotations: {}

access:
  # Names of secrets with the keys coordinator.access and worker.access, as "coordinator access"
  # writes them. Without them the chart makes its own, and keeps them through upgrades. Tools
  # that only render the chart, such as Argo CD, cannot keep them, and need these set.
  existingSecrets:
    coordinator: ""
    worker: ""
  # Further host names for the chart's own certificate. They count when it is first made.
  names: []
  # A certificate of your own, in place of the chart's.
  certificate:
    # A secret with tls.crt and tls.key, such as cert-manager writes.
    secret: ""
    # A name in that certificate.
    serverName: ""
    # Its root, as PEM. Empty means the system's roots.
    ca: ""

# One Deployment for each. A pool takes from poolDefaults whatever it does not set.
pools:
  cpu: {}
  gpu:
    enabled: false
    gpus: 1
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

poolDefaults:
  enabled: true
  replicas: 1
  # For each pod. One worker drives all its GPUs, and builds their index once.
  gpus: 0
  # Or a MIG profile, such as nvidia.com/mig-3g.40gb.
  gpuResource: nvidia.com/gpu
  # Empty means cuda with GPUs, so that a pod whose GPUs fail is restarted, and otherwise cpu.
  device: ""
  # Lets clients run any code in these pods, as OpenACC jobs need. The image must then have g++.
  allowExec: false
  # Further flags of "worker run".
  args: []
  cacheGigabytes: 10
  # How long a pod that is asked to stop may go on with its running tasks.
  drainSeconds: 30
  # A worker starts as many threads as its CPU limit, and states its memory limit to the coordinator.
  resources:
    limits: {cpu: "4", memory: 8Gi}
  env: {}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  runtimeClassName: ""
  # Needs KEDA, and metrics.prometheusUrl. It replaces "replicas".
  autoscaling:
    enabled: false
    minReplicas: 0
    maxReplicas: 8
    # The pool has a pod for this many pending units, and at least one for each unfinished job.
    unitsPerWorker: 100
    # How long the queue must stay short before pods go.
    cooldownSeconds: 300

metrics:
  # The Prometheus that scrapes the coordinator, such as http://prometheus.monitoring:9090.
  prometheusUrl: ""
  # Has the Prometheus operator scrape the coordinator. This hands it the client's token.
  serviceMonitor:
    enabled: false
    labels: {}
    # Where Prometheus runs. The network policy lets that namespace in.
    prometheusNamespace: monitoring

networkPolicy:
  enabled: true
  # Who may reach the coordinator besides its workers, as a NetworkPolicy's "from". The default is
  # every pod of the namespace, and a list of yours replaces it.
  # "kubectl port-forward" needs no entry.
  clients:
    - podSelector: {}

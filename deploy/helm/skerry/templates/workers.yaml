{{- /* A Deployment for each pool. Workers dial out and exit when they fail, so they need no probe. */ -}}
{{- range $pool, $own := include "skerry.pools" . | fromYaml }}
{{- $resources := $own.resources | default dict }}
{{- if $own.gpus }}
{{- $resources = mergeOverwrite $resources (dict "limits" (dict $own.gpuResource (int $own.gpus))) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "skerry.name" $ }}-{{ $pool }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "skerry.labels" $ | nindent 4 }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ int $own.replicas }}
  {{- end }}
  # Old pods go first: they hold the GPUs, and a coordinator of a new version refuses them anyway.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}
  selector:
    matchLabels: {{- include "skerry.selector" $ | nindent 6 }}
      app.kubernetes.io/component: worker
      skerry/pool: {{ quote $pool }}
  template:
    metadata:
      labels: {{- include "skerry.selector" $ | nindent 8 }}
        app.kubernetes.io/component: worker
        skerry/pool: {{ quote $pool }}
        {{- with $own.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/access: {{ include "skerry.accessChecksum" (list $ "worker") | quote }}
        # Local data need not keep a node from being removed.
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: cache{{ if $own.allowExec }},scratch{{ end }}
        {{- with $own.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "skerry.pod" (dict "root" $ "own" $own) | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $own.drainSeconds 10 }}
      containers:
        - name: worker
          {{- include "skerry.container" (dict "root" $ "own" $own) | nindent 10 }}
          command: [worker, run]
          args:
            - --coordinator={{ include "skerry.url" $ }}
            - --access=/etc/skerry/access/worker.access
            - --cache=/var/cache/skerry/blocks
            - --cache-size={{ int $own.cacheGigabytes }}G
            - --drain-time={{ int $own.drainSeconds }}s
            - --device={{ $own.device | default (ternary "cpu" "cuda" (empty $own.gpus)) }}
            {{- if $own.allowExec }}
            - --allow-exec
            {{- end }}
            {{- range $own.args }}
            - {{ quote . }}
            {{- end }}
          resources: {{- toYaml $resources | nindent 12 }}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/skerry}
            - {name: access, mountPath: /etc/skerry/access, readOnly: true}
            {{- if $own.allowExec }}
            - {name: scratch, mountPath: /tmp}
            {{- end }}
      volumes:
        - {{ include "skerry.accessVolume" (list $ "worker") | nindent 10 | trim }}
        # The driver's compiled kernels go here too, and a pod that passes the limit is evicted.
        - name: cache
          emptyDir: {sizeLimit: {{ add $own.cacheGigabytes 2 }}Gi}
        {{- if $own.allowExec }}
        - {name: scratch, emptyDir: {}}
        {{- end }}
{{- end }}

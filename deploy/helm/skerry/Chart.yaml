apiVersion: v2
name: skerry
description: A Skerry coordinator with pools of GPU and CPU workers
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0"

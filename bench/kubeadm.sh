#!/usr/bin/env bash
# usage: kubeadm.sh PROGRAMS REGISTRY VERSION
#
# Runs inside a node of Slipway's, which only lends its sandbox and its programs. With a containerd and a kubelet of its
# own, this starts a cluster as kind does, but without kube-proxy and CoreDNS. It prints the times of day at which it
# began, with the images unpacked, and at which a pod could be created.
set -euo pipefail
[[ $$ == 1 ]] || exec unshare --mount --pid --fork --mount-proc bash "$0" "$@"
export PATH=$PATH:$1 KUBECONFIG=/etc/kubernetes/admin.conf
work=$(mktemp -d -p /var/lib)
exec 3>&1 4>&2 >"$work/log" 2>&1
trap '(($? == 0)) || tail -n 30 "$work"/*log >&4' EXIT
for path in /run/containerd /var/lib/containerd /var/lib/kubelet /var/lib/etcd /var/log /etc/kubernetes; do
  mkdir -p "$path" "$work$path"
  mount --bind "$work$path" "$path"
done

sed 's/10010/10011/' /etc/slipway/containerd.toml >"$work/containerd.toml"
containerd --config "$work/containerd.toml" &>"$work/containerd.log" &
timeout 1m sh -c "until ctr version; do sleep 0.1; done"
for image in "$2"/{kube-apiserver,kube-controller-manager,kube-scheduler}:"$3" "$2"/{etcd,pause}:3; do
  ctr --namespace k8s.io images pull --local --plain-http "$image"
done
ctr --namespace k8s.io images tag --local "$2/pause:3" slipway.invalid/pause:1

cat >"$work/kubeadm.yaml" <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration: {name: kubeadm, taints: []}
localAPIEndpoint: {advertiseAddress: 10.244.0.1}
skipPhases: [preflight, addon]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $3
imageRepository: "$2"
etcd: {local: {imageTag: "3", extraArgs: [{name: unsafe-no-fsync, value: "true"}]}}
controllerManager: {extraArgs: [{name: flex-volume-plugin-dir, value: /var/lib/kubelet/volume-plugins}]}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: 10260
featureGates: {KubeletInUserNamespace: true}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: [none]
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
oomScoreAdj: $(cat /proc/self/oom_score_adj)
volumePluginDir: /var/lib/kubelet/volume-plugins
END

date +%s.%N >&3
{ # in place of systemd
  until [[ -s /var/lib/kubelet/config.yaml ]]; do sleep 0.02; done
  kubelet --config /var/lib/kubelet/config.yaml --kubeconfig /etc/kubernetes/kubelet.conf --hostname-override kubeadm
} &>"$work/kubelet.log" &
timeout 2m kubeadm init --config "$work/kubeadm.yaml"
kubectl wait --timeout 2m --for condition=Ready node/kubeadm
kubectl wait --timeout 2m --for create serviceaccount/default
date +%s.%N >&3

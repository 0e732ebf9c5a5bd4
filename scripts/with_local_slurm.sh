#!/usr/bin/env bash
# Runs a command beside a one-node Slurm cluster on the loopback address, and stops the cluster afterwards.
# Needs root, and Debian's munge, slurmctld, slurmd, slurm-client and iproute2.
set -euo pipefail

# A network of its own, with loopback only: Ray's start-up asks cloud metadata services where it runs.
if [ -z "${LOOPBACK_ONLY:-}" ]; then
  LOOPBACK_ONLY=1 exec unshare --net --uts "$0" "$@"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo resolves nothing for Slurm
hostname localhost

state=$(mktemp -d)
chmod 755 "$state"
daemons=()
stop() {
  timeout 5 scancel --user "$(id -un)" 2>/dev/null || true
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT

mkdir "$state/controller" "$state/node"
export SLURM_CONF="$state/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
MessageTimeout=5
AuthInfo=socket=$state/munge.socket,cred_expire=5
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=localhost Default=YES MaxTime=60 State=UP
CONF

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" 2>"$state/munge.log" &
daemons+=($!)
for _ in $(seq 50); do [ -S "$state/munge.socket" ] && break; sleep 0.2; done
slurmctld -D >"$state/controller.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost >"$state/node.log" 2>&1 &
daemons+=($!)

is_idle() { [ "$(timeout 1 sinfo --noheader --format %t 2>/dev/null)" = idle ]; }
for _ in $(seq 30); do is_idle && break; sleep 1; done
if ! is_idle; then
  echo "Slurm did not start:" >&2
  tail -n 20 "$state"/*.log >&2
  exit 1
fi
"$@"

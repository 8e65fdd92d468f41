#!/usr/bin/env bash
# Starts a single-node Slurm from Debian's packages, and runs the tests that need one.
# It needs root. The cluster lives in namespaces of its own: it reaches no network,
# and its processes end with this script.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "${1:-}" != --inside ]; then
  [ "$(id -u)" = 0 ] || { echo "$0 needs root, to start Slurm's daemons" >&2; exit 1; }
  if ! type slurmctld slurmd sbatch munged ip >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge iproute2 >/dev/null
  fi
  home=$(mktemp -d)
  trap 'rm -rf "$home"' EXIT
  chmod 755 "$home"
  go test -c -tags slurm -o "$home/test" ./cmd/evalgpu
  unshare --net --uts --pid --mount-proc --fork --kill-child scripts/slurm-test.sh --inside "$home"
  exit
fi

home=$2
hostname localhost
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # glibc resolves no name while 127.0.0.1 is the only address
export SLURM_CONF=$home/slurm.conf
mkdir "$home/state" "$home/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=4
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 State=UNKNOWN
PartitionName=main Nodes=localhost Default=YES State=UP
CONF

mungekey --create --keyfile "$home/munge.key"
munged --foreground --force --socket "$home/munge.socket" --key-file "$home/munge.key" \
  --pid-file "$home/munged.pid" --seed-file "$home/munged.seed" >"$home/munged.log" 2>&1 &
wait_for() {
  for _ in $(seq 150); do eval "$1" && return; sleep 0.2; done
  tail -n 20 "$home"/*.log >&2
  echo "Slurm did not start" >&2
  exit 1
}
wait_for '[ -S "$home/munge.socket" ]'
slurmctld -D >"$home/slurmctld.log" 2>&1 &
slurmd -D -N localhost >"$home/slurmd.log" 2>&1 &
wait_for '[ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]'

cd cmd/evalgpu
TMPDIR=$home "$home/test" -test.run '^TestRealSlurm' -test.v -test.timeout 5m

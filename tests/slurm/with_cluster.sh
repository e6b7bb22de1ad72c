#!/usr/bin/env bash
# with_cluster.sh COMMAND...: runs it beside a one-node Slurm that lives in a scratch folder, with
# its own key and ports. No cluster that this machine belongs to is touched.
set -euo pipefail
PATH=$PATH:/usr/sbin
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
home=$(mktemp -d)
export SLURM_CONF=$home/slurm.conf
daemons=()

within_a_minute() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.2
    done
}

has_no_jobs() {
    [[ ! $(squeue --noheader) ]]
}

is_idle() {
    [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]
}

stop() {
    local status=$?
    if [[ ${is_up:-} ]]; then
        scancel --partition=all || true
        within_a_minute has_no_jobs || true
    fi
    ((${#daemons[@]} == 0)) || kill "${daemons[@]}" 2>/dev/null || true
    wait
    ((status == 0)) || tail -n 20 "$home"/*.log >&2
    rm -rf "$home"
}
trap stop EXIT

free_ports() {
    python3 -c 'import socket
pair = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in pair))'
}

# The node claims four CPUs, so that tasks run side by side on any machine.
configure() {
    local controller_port node_port
    read -r controller_port node_port < <(free_ports)
    mkdir "$home/state" "$home/spool"
    cat >"$SLURM_CONF" <<END
ClusterName=qed-test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$home/munge.socket,cred_expire=5
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
TmpFS=$home
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node Default=YES
END
}

# start PROGRAM ARGUMENT...
start() {
    "$@" &>"$home/$1.log" </dev/null &
    daemons+=($!)
}

configure
mungekey --create --keyfile "$home/munge.key"
start munged --foreground --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
    --pid-file "$home/munged.pid" --seed-file "$home/munge.seed"
within_a_minute test -S "$home/munge.socket"
start slurmctld -D
start slurmd -D -N node
within_a_minute is_idle
is_up=yes
"$@"

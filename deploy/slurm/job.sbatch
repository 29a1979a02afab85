#!/usr/bin/env bash
# Runs one Skerry job inside a Slurm allocation: a coordinator on the first node, a worker on each.
#
#   sbatch --nodes=4 --gpus-per-node=8 --exclusive job.sbatch [OPTION...] JOB_FILE [WORKER_FLAG...]
#
#   --scratch DIR      Keep the state under this folder, which every node must see.
#                      Default: the job file's folder.
#   --resume STATE     Go on from the state that an earlier allocation left.
#   --interface NAME   Talk over this network interface, such as ib0. Default: the node's NodeAddr.
#   --requeues N       Go back into the queue at most N times for lack of time. Default: 10.
#
# The binaries are in $SKERRY_BIN_DIR, or on PATH. Slurm runs a copy of this file, on one node
# only, so it uses no file beside it and never starts itself.
#
#SBATCH --job-name=skerry
#SBATCH --ntasks-per-node=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -uo pipefail

readonly MAX_STARTS=5 LOCK_SECONDS=300

say() { printf 'skerry: %s\n' "$*" >&2; }
refuse() { say "$*"; exit 2; }
alive() { [[ -n $1 ]] && kill -0 "$1" 2>/dev/null; }

read_arguments() {
    scratch='' state='' interface='' requeues=10
    while [[ ${1-} == -* ]]; do
        [[ -n ${2-} ]] || refuse "$1 needs a value."
        case $1 in
            --scratch) scratch=$2 ;;
            --resume) state=$2 ;;
            --interface) interface=$2 ;;
            --requeues) requeues=$2 ;;
            *) refuse "$1 is not an option. sbatch's go before this script, a worker's after the job file." ;;
        esac
        shift 2
    done
    [[ $requeues =~ ^(0|[1-9][0-9]*)$ ]] || refuse "--requeues takes a number, not \"$requeues\"."
    (($#)) || refuse "no job file. Run: sbatch job.sbatch JOB_FILE"
    [[ -n ${SLURM_JOB_ID-} ]] || refuse "this is not a Slurm job. Start this script with sbatch."
    [[ -f $1 ]] || refuse "$1 is not a file. Paths are relative to where sbatch ran."
    job_file=$(realpath -- "$(dirname -- "$1")")/$(basename -- "$1")
    worker_flags=("${@:2}")

    # An array's last task has the number of the whole array.
    slurm_job=$SLURM_JOB_ID
    [[ -z ${SLURM_ARRAY_TASK_ID-} ]] || slurm_job=${SLURM_ARRAY_JOB_ID-}_$SLURM_ARRAY_TASK_ID
}

find_binary() {
    type -P "${SKERRY_BIN_DIR:+$SKERRY_BIN_DIR/}$1" ||
        refuse "cannot find \"$1\". Put it on PATH, or set SKERRY_BIN_DIR to its folder."
}

# Sets `host`, which workers dial, and `bind`, which the coordinator listens on.
choose_address() {
    if [[ -n $interface ]]; then
        local found
        found=$(PATH=$PATH:/usr/sbin:/sbin ip -o address show dev "$interface")
        [[ $found =~ inet6?\ ([0-9a-f.:]+) ]] || refuse "$interface has no address on $HOSTNAME."
        host=${BASH_REMATCH[1]}
    elif [[ $(scontrol show node "${SLURMD_NODENAME-$HOSTNAME}") =~ NodeAddr=([^[:space:]]+) ]]; then
        host=${BASH_REMATCH[1]}
    else
        host=$HOSTNAME
    fi
    [[ $host == *:* ]] && host="[$host]"
    # A node may resolve its own name to loopback, so only a numeric address is safe to bind.
    if [[ $host =~ ^(\[.*|[0-9.]+)$ ]]; then bind=$host; else bind=0.0.0.0; fi
}

# The folder is named after the Slurm job, so a requeue finds it from any node.
open_state() {
    if [[ -n $state ]]; then
        [[ -f $state/job-file ]] || refuse "$state is not a state that this script left."
    else
        [[ -z $scratch || -d $scratch ]] || refuse "$scratch is not a folder. Make it first."
        state=${scratch:-${job_file%/*}}/.skerry-slurm-${SLURM_CLUSTER_NAME-}-$SLURM_JOB_ID
        [[ -d $state ]] || mkdir -m 700 -- "$state" || refuse "name a writable folder with --scratch."
        [[ -s $state/job-file ]] || printf '%s\n' "$job_file" >"$state/job-file"
    fi
    state=$(realpath -- "$state")
    [[ $(<"$state/job-file") == "$job_file" ]] ||
        refuse "$state belongs to $(<"$state/job-file"), not to $job_file."
}

# A file server keeps a dead node's lock for a minute or two, and the coordinator would refuse it.
await_lock() {
    local lock=$state/coordinator/skerry-state waited
    for ((waited = 0; waited < LOCK_SECONDS; waited++)); do
        [[ -f $lock && -z $stop ]] || return
        flock --nonblock --conflict-exit-code 75 "$lock" true 2>/dev/null
        (($? == 75)) || return
        ((waited)) || say "the state is still locked; waiting up to $LOCK_SECONDS s"
        sleep 1
    done
}

# Each start has new secrets, so nothing left from an earlier one can join.
start_coordinator() {
    access=$(mktemp -d -- "$state/access.XXXXXX") || return 3
    : >"$access/address"
    "$coordinator" serve --state "$state/coordinator" --access-dir "$access" --tls \
        --listen "$bind:0" >"$access/address" &
    server=$!
    until [[ $(<"$access/address") =~ listening\ on\ [^[:space:]]*:([0-9]+) ]]; do
        if ! alive "$server"; then
            wait "$server"
            [[ $? == 2 && -z $stop ]] && exit 2
            return 3
        fi
        [[ -z $stop ]] || return 3
        sleep 0.1
    done
    export SKERRY_SERVER=https://$host:${BASH_REMATCH[1]} SKERRY_ACCESS=$access/client.access
    say "coordinator at $SKERRY_SERVER, access file $SKERRY_ACCESS"
}

start_workers() {
    SKERRY_ACCESS=$access/worker.access srun --nodes="$SLURM_JOB_NUM_NODES" \
        --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --whole --cpu-bind=none --mpi=none \
        --kill-on-bad-exit=0 --wait=0 --export=ALL --label "$worker" run "${worker_flags[@]}" &
    step=$!
}

# stop_workers SECONDS: asks them to drain, and asks again that often, three times in all.
# SIGTERM to srun kills them, so it is for those that stay, or have no coordinator to report to.
stop_workers() {
    local ticks
    for ((ticks = 0; ticks < $1 * 30; ticks++)); do
        if ! alive "$step" || ! alive "$server"; then break; fi
        [[ $stop == slurm ]] || ((ticks % ($1 * 10))) || scancel --signal=TERM "$slurm_job"
        sleep 0.1
    done
    alive "$step" && kill "$step" && wait "$step"
    step=''
}

stop_all() {
    # First, in case Slurm loses patience.
    [[ -z $access ]] || rm -rf -- "$access"
    stop_workers 30
    alive "$server" && kill "$server" && wait "$server"
    server='' access=''
}

# Runs a client command, and gives it up on a signal or when the coordinator or the workers end.
client() {
    "$coordinator" "$@" &
    local pid=$!
    while alive "$pid"; do
        if [[ -n $stop ]] || ! alive "$server" || { [[ -n $step ]] && ! alive "$step"; }; then
            kill "$pid" 2>/dev/null
            wait "$pid"
            return 3
        fi
        sleep 0.2
    done
    wait "$pid"
}

# Sets `job` and `job_state`, which are empty before the submission. The coordinator's own list
# is the record, since a file of ours could miss a job that was submitted just before a kill.
find_job() {
    local list
    job='' job_state=''
    alive "$server" && list=$("$coordinator" jobs --json) || return 3
    [[ $list =~ \"id\":\ ?\"([^\"]+) ]] && job=${BASH_REMATCH[1]}
    [[ $list =~ \"state\":\ ?\"([a-z]+) ]] && job_state=${BASH_REMATCH[1]}
    return 0
}

# Exits with this status, and leaves nothing behind.
finish() {
    stop_workers 2
    stop_all
    trap - EXIT
    rm -rf -- "$state"
    exit "$1"
}

# shellcheck disable=SC2329 # It is the trap on EXIT.
keep_state() {
    stop_all
    say "the state is kept. A requeue goes on from it, and so does: $(
        printf '%q ' sbatch job.sbatch --resume "$state" "$job_file")"
}

# Exits if the job ends or cannot go on. Returns if it was interrupted.
run_job() {
    local status
    await_lock
    start_coordinator && find_job || return

    if [[ -n $job ]]; then
        say "resuming job $job"
    else
        client submit --detach "$job_file" >/dev/null
        status=$?
        find_job && [[ -z $stop ]] || return
        [[ -n $job ]] || finish "$status"
        say "submitted job $job"
    fi

    [[ $job_state == "done" ]] || start_workers
    client watch "$job" >/dev/null
    find_job || return
    case $job_state in
        refused) finish 2 ;;
        failed | cancelled) finish 3 ;;
        done)
            stop_workers 2
            client fetch "$job"
            status=$?
            # With 1, a check has found errors, and its results are written.
            ((status > 1)) || finish "$status"
            [[ -n $stop ]] || ! alive "$server" || exit "$status"
            ;;
        *)
            alive "$step" && return
            wait "$step"
            case $? in
                # They were asked to leave, as in the grace time of a preemption.
                0) stop=${stop:-time} ;;
                2) [[ -n $stop ]] || refuse "the workers could not start. Their messages are above." ;;
            esac
            ;;
    esac
}

requeue() {
    local count=0 record=$state/requeues-$SLURM_JOB_ID
    # Requeueing a job that has just been cancelled would bring it back.
    [[ $(scontrol show job "$slurm_job") == *JobState=RUNNING* ]] || exit 143
    [[ -s $record ]] && count=$(<"$record")
    if ((count >= requeues)); then
        say "out of time, after $count requeues. Ask for more with sbatch's --time, or --requeues."
        exit 3
    fi
    echo $((count + 1)) >"$record"
    say "out of time; going back into the queue"
    scontrol requeue "$slurm_job" || exit 3
    exit 143
}

read_arguments "$@"
coordinator=$(find_binary coordinator) && worker=$(find_binary worker) || exit 2
# sbatch passes on the submitter's environment, which may point at another coordinator.
unset SKERRY_SERVER SKERRY_ACCESS SKERRY_TOKEN
choose_address
open_state

stop='' server='' step='' access=''
trap 'say "the time limit is near; draining"; stop=${stop:-time}' USR1
trap 'stop=slurm' TERM INT HUP
trap keep_state EXIT

for ((start = 1; start <= MAX_STARTS; start++)); do
    ((start == 1)) || say "the coordinator or all the workers were lost; starting them again"
    run_job
    stop_all
    [[ $stop == slurm ]] && exit 143
    [[ $stop == time ]] && requeue
done
say "giving up after $MAX_STARTS starts. The messages above say what failed."
exit 3

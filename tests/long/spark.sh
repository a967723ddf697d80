#!/usr/bin/env bash
# The recipe of docs/recording.md: a Spark job on a standalone master and two executors, all on loopback.
source "$(dirname "$0")/../lib.sh"

export WAIT_SECONDS=300

start_cluster() {
    export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_DIRS=$PWD SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false
    # The JVMs that are not profiled do little, and start sooner without C2.
    export SPARK_DAEMON_JAVA_OPTS=-XX:TieredStopAtLevel=1 SPARK_SUBMIT_OPTS=-XX:TieredStopAtLevel=1
    "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.master.Master \
        --host 127.0.0.1 --port 0 --webui-port 0 >master.log 2>&1 &
    wait_until grep -q "Successfully started service 'sparkMaster'" master.log
    MASTER=spark://127.0.0.1:$(sed -nE "s/.*service 'sparkMaster' on port ([0-9]+).*/\1/p" master.log)
    "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.worker.Worker \
        --host 127.0.0.1 --webui-port 0 --cores 2 --memory 2g --work-dir "$PWD/work" "$MASTER" >worker.log 2>&1 &
    wait_until grep -q "Successfully registered with master" worker.log
}

both_executors_ended() {
    (($(grep -c 'Executor app-.* finished with state' worker.log) == 2))
}

counts_a_job_across_executors() {
    local classes sum=0 profile count
    classes=$(fixture_classes spark "$1" -cp "$SPARK_HOME/jars/*")
    "$JAVA_HOME/bin/jar" cf visits.jar -C "$classes" .
    mkdir profiles
    start_cluster
    "$SPARK_HOME/bin/spark-submit" --master "$MASTER" --class Visits \
        --conf "spark.executor.extraJavaOptions=-agentpath:$AGENT=file=:data=$PWD/profiles/executor-%p.json" \
        --conf spark.executor.cores=1 --conf spark.cores.max=2 --conf spark.scheduler.minRegisteredResourcesRatio=1 \
        --conf spark.driver.host=127.0.0.1 --conf spark.ui.enabled=false visits.jar >job.out 2>job.log ||
        fail "$(tail -n 40 job.log)"
    assert_contains job.out '^100 pages, 10000 seconds each$'
    wait_until both_executors_ended
    ! grep "exitStatus 137" worker.log || fail "Spark killed an executor before its last profile: the machine is overloaded"

    "$JTALLY" merge profiles/*.json -o job.json
    "$JTALLY" report job.json --threshold 0 -o job.txt
    cp job.json job.txt worker.log "$BUILD/spark/"
    assert_equal 1000000 "$(objects_of job.txt type Visits\$Visit)" "merged count"

    for profile in profiles/*.json; do
        "$JTALLY" report job.json --process "^${profile//[^0-9]/}@" --threshold 0 -o part.txt
        count=$(objects_of part.txt type Visits\$Visit)
        assert_between 50000 950000 "$count" "share of $profile"
        sum=$((sum + count))
    done
    assert_equal 1000000 $sum "sum over the processes"
}

jdk=$(jdks 17 | head -n 1)
JAVA_HOME=$(jdk_home "${jdk:?Spark needs JDK 17 or later}")
SPARK_HOME=${SPARK_HOME:-$(realpath "$(conda_prefix pyspark pyspark)"/lib/python3*/site-packages/pyspark | head -n 1)}
export JAVA_HOME SPARK_HOME
mkdir -p "$BUILD/spark"
run_test counts_a_job_across_executors "$jdk"

# Adds to JVM_OPTS what depends on the machine and the environment. It refuses what the stock file refuses.

has_option() {
    case " $JVM_OPTS" in *"$1"*) return 0 ;; esac
    return 1
}

refuse() {
    echo "cassandra-env.sh: $1"
    exit 1
}

smaller() { echo $(($1 < $2 ? $1 : $2)); }
larger() { echo $(($1 > $2 ? $1 : $2)); }

# These are the machine's, whatever limits the container has.
memory_mb=$(($(sed -n 's/^MemTotal: *\([0-9]*\).*/\1/p' /proc/meminfo) / 1024))
cores=$(grep -c '^processor' /proc/cpuinfo)

# Sets the heap's flags, given the sizes to use when neither the environment nor the options files name any.
size_heap() {
    if has_option +UseG1GC; then
        : "${MAX_HEAP_SIZE:=$1}"
    elif [ -z "$MAX_HEAP_SIZE$HEAP_NEWSIZE" ]; then
        MAX_HEAP_SIZE=$1 HEAP_NEWSIZE=$2
    elif [ -z "$MAX_HEAP_SIZE" ] || [ -z "$HEAP_NEWSIZE" ]; then
        refuse "without G1, set both MAX_HEAP_SIZE and HEAP_NEWSIZE, or neither"
    fi

    if has_option ' -Xmn' && ! has_option ' -Xmx'; then
        refuse "-Xmn in the options files needs -Xmx there too"
    fi
    if ! has_option ' -Xms' && ! has_option ' -Xmx'; then
        JVM_OPTS="$JVM_OPTS -Xms$MAX_HEAP_SIZE -Xmx$MAX_HEAP_SIZE"
    elif ! has_option ' -Xms' || ! has_option ' -Xmx'; then
        refuse "the options files must have both -Xms and -Xmx, or neither"
    fi

    if has_option UseConcMarkSweepGC; then
        has_option ' -Xmn' || JVM_OPTS="$JVM_OPTS -Xmn$HEAP_NEWSIZE"
        JVM_OPTS="$JVM_OPTS -XX:+UseCondCardMark"
    fi
}

: "${CASSANDRA_LOG_DIR:=$CASSANDRA_HOME/logs}"
export MALLOC_ARENA_MAX="${MALLOC_ARENA_MAX:-4}"

# The JVM does not start unless it can write this file.
if ! has_option -Xlog:gc; then
    mkdir -p "$CASSANDRA_LOG_DIR"
    JVM_OPTS="$JVM_OPTS -Xlog:gc=info,safepoint=info:file=$CASSANDRA_LOG_DIR/gc.log:time,uptime:filecount=10,filesize=10m"
fi

JVM_OPTS="$JVM_OPTS -XX:CompileCommandFile=$CASSANDRA_CONF/hotspot_compiler $JAVA_AGENT"
JVM_OPTS="$JVM_OPTS -XX:HeapDumpPath=${CASSANDRA_HEAPDUMP_DIR:-$CASSANDRA_LOG_DIR}/cassandra-$$.hprof"
JVM_ON_OUT_OF_MEMORY_ERROR_OPT="-XX:OnOutOfMemoryError=kill -9 %p"

JMX_PORT="7199"
jmx=-Dcom.sun.management.jmxremote
if [ "${LOCAL_JMX:-yes}" = yes ]; then
    JVM_OPTS="$JVM_OPTS -Dcassandra.jmx.local.port=$JMX_PORT $jmx.authenticate=false"
else
    JVM_OPTS="$JVM_OPTS -Dcassandra.jmx.remote.port=$JMX_PORT $jmx.rmi.port=$JMX_PORT $jmx.authenticate=true"
fi
JVM_OPTS="$JVM_OPTS $jmx.password.file=/etc/cassandra/jmxremote.password"


if has_option +UseG1GC; then
    if has_option ' -Xmn'; then
        refuse "-Xmn does not go with G1"
    fi
    if [ -n "$HEAP_NEWSIZE" ]; then
        echo "cassandra-env.sh: G1 ignores HEAP_NEWSIZE"
    fi
    if ! has_option ParallelGCThreads && ! has_option ConcGCThreads; then
        JVM_OPTS="$JVM_OPTS -XX:ParallelGCThreads=$cores -XX:ConcGCThreads=$cores"
    fi
fi

heap_mb=$(smaller $((memory_mb / 2)) "$(has_option UseConcMarkSweepGC && echo 15872 || echo 31744)")
size_heap "${heap_mb}M" "$((heap_mb / 4))M"
# The default follows the machine's memory even when the heap's size is given.
if ! has_option MaxDirectMemorySize; then
    JVM_OPTS="$JVM_OPTS -XX:MaxDirectMemorySize=${MAX_DIRECT_MEMORY_SIZE:-$((heap_mb / 2))M}"
fi

JVM_OPTS="$JVM_OPTS $JVM_EXTRA_OPTS"


heap_mb=$(larger "$(smaller $((memory_mb / 2)) 1024)" "$(smaller $((memory_mb / 4)) 8192)")
size_heap "${heap_mb}M" "$(smaller $((heap_mb / 4)) $((cores * 100)))M"

JVM_OPTS="$JVM_OPTS $JVM_EXTRA_OPTS"

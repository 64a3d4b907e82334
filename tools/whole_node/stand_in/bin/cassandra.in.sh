# Sourced by the launchers. Sets JAVA and CLASSPATH, and adds the options files to JVM_OPTS.

: "${CASSANDRA_HOME:=/opt/cassandra}"
: "${CASSANDRA_CONF:=$CASSANDRA_HOME/conf}"
JAVA=${JAVA_HOME:+$JAVA_HOME/bin/}java
JAVA_VERSION=$("$JAVA" -fullversion 2>&1 | sed -E 's/[^"]*"([0-9]+).*/\1/')
JAVA_AGENT=-javaagent:$(echo "$CASSANDRA_HOME"/lib/jamm-*.jar)
cassandra_storagedir=$CASSANDRA_HOME/data

CLASSPATH=$CASSANDRA_CONF$(printf ':%s' "$CASSANDRA_HOME"/lib/*.jar)${EXTRA_CLASSPATH:+:$EXTRA_CLASSPATH}

# As with the stock scripts, only lines that start with a dash count, and they are split at spaces.
for file in jvm "jvm$JAVA_VERSION"; do
    JVM_OPTS="$JVM_OPTS $(sed -n '/^-/p' "$CASSANDRA_CONF/$file${jvmoptions_variant:--clients}.options" | tr '\n' ' ')"
done

<!-- INFO to standard output and system.log; Cassandra's own DEBUG lines to debug.log as well. -->
<configuration>
  <property name="LINE" value="%-5level [%thread] %date{ISO8601} %F:%L - %msg%n"/>

  <appender name="STDOUT" class="ch.qos.logback.core.ConsoleAppender">
    <filter class="ch.qos.logback.classic.filter.ThresholdFilter"><level>INFO</level></filter>
    <encoder><pattern>${LINE}</pattern></encoder>
  </appender>
  <appender name="SYSTEMLOG" class="ch.qos.logback.core.FileAppender">
    <filter class="ch.qos.logback.classic.filter.ThresholdFilter"><level>INFO</level></filter>
    <file>${cassandra.logdir}/system.log</file>
    <encoder><pattern>${LINE}</pattern></encoder>
  </appender>
  <appender name="DEBUGLOG" class="ch.qos.logback.core.FileAppender">
    <file>${cassandra.logdir}/debug.log</file>
    <encoder><pattern>${LINE}</pattern></encoder>
  </appender>

  <logger name="org.apache.cassandra" level="DEBUG"/>
  <root level="INFO">
    <appender-ref ref="STDOUT"/>
    <appender-ref ref="SYSTEMLOG"/>
    <appender-ref ref="DEBUGLOG"/>
  </root>
</configuration>

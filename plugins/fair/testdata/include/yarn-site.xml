<configuration>
  <property><name>yarn.resourcemanager.hostname</name><value>master</value></property>
  <property><name>yarn.scheduler.fair.assignmultiple</name><value>false</value></property>
  <property><name>yarn.scheduler.fair.locality-delay-node-ms</name><value>5000</value></property>
  <property><name>yarn.scheduler.fair.locality-delay-rack-ms</name><value>6000</value></property>
</configuration>

<?xml version="1.0"?>
<!-- This site's properties; tagmill-default.xml describes them all. With none, the cluster is this
     one machine, on loopback. -->
<configuration>
  <!--
  <property>
    <name>mapred.job.tracker</name>
    <value>master.example.org:9001</value>
  </property>
  -->
</configuration>

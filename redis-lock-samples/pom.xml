<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.github.redislock</groupId>
    <artifactId>redis-lock-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>redis-lock-samples</artifactId>
  <description>Runnable applications on the public API, and what the tests need</description>

  <packaging>pom</packaging>

  <modules>
    <module>testkit</module>
  </modules>

  <properties>
    <spring-boot.version>${newest-boot.version}</spring-boot.version>
    <shedlock.version>7.10.1</shedlock.version>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <gpg.skip>true</gpg.skip>
  </properties>

  <profiles>
    <profile>
      <id>samples</id>
      <activation>
        <activeByDefault>true</activeByDefault>
      </activation>
      <modules>
        <module>boot4-tests</module>
        <module>migration-tests</module>
        <module>flash-sale</module>
        <module>order-service</module>
        <module>benchmark</module>
      </modules>
    </profile>
    <profile>
      <!-- Turns the profile above off. A release needs only the test kit. -->
      <id>release</id>
    </profile>
  </profiles>
</project>

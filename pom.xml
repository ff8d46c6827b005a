<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd"
         child.project.url.inherit.append.path="false">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.github.redislock</groupId>
  <artifactId>redis-lock-parent</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>

  <name>redis-lock</name>
  <description>A distributed lock for Spring Boot on the Redis you already have</description>
  <url>${release.url}</url>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>
  <developers>
    <developer>
      <name>${release.developer}</name>
      <email>${release.email}</email>
    </developer>
  </developers>
  <scm child.scm.url.inherit.append.path="false" child.scm.connection.inherit.append.path="false">
    <url>${release.url}</url>
    <connection>scm:git:${release.git}</connection>
  </scm>

  <modules>
    <module>redis-lock-core</module>
    <module>redis-lock-spring-boot-starter</module>
    <module>redis-lock-samples</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- The date of every entry in the jars, so that two builds give the same bytes. -->
    <project.build.outputTimestamp>2027-01-02T00:00:00Z</project.build.outputTimestamp>
    <!-- Whoever releases supplies these: see docs/internals/releasing.md. -->
    <release.url/>
    <release.git/>
    <release.developer/>
    <release.email/>
    <maven.test.redirectTestOutputToFile>true</maven.test.redirectTestOutputToFile>
    <!-- The jars are compiled against the oldest Boot that they support, and tested on the newest as well. -->
    <spring-boot.version>3.5.16</spring-boot.version>
    <newest-boot.version>4.2.0</newest-boot.version>
    <!-- For tests that mostly start Spring contexts, and end before the optimising compiler would pay. -->
    <short-lived.jvm>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</short-lived.jvm>
    <!-- The JUnit tag of the long runs, which the profile of that name brings back. -->
    <excludedGroups>thorough</excludedGroups>
    <!-- Without those, no module's tests last long enough for the optimising compiler. -->
    <argLine>-XX:TieredStopAtLevel=1</argLine>
    <released.version>0.2.0</released.version>
    <api.skip>true</api.skip>
    <!-- boot4-tests runs the other modules' tests from their jars, which a release leaves out. -->
    <test-jar.phase>package</test-jar.phase>
    <mybatis.version>3.5.19</mybatis.version>
    <mybatis-spring.version>3.0.5</mybatis-spring.version>
    <lombok.version>1.18.48</lombok.version>
    <!-- Futures here are mostly fire-and-forget stages of another future, which carries the outcome. -->
    <errorprone>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode -Xep:FutureReturnValueIgnored:OFF</errorprone>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
    </dependency>
    <dependency>
      <groupId>org.projectlombok</groupId>
      <artifactId>lombok</artifactId>
      <version>${lombok.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource><directory>src/main/resources</directory></resource>
      <resource>
        <directory>${maven.multiModuleProjectDirectory}</directory>
        <includes><include>LICENSE</include></includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <systemPropertyVariables>
              <docs.directory>${maven.multiModuleProjectDirectory}/docs</docs.directory>
              <expected.boot.version>${spring-boot.version}</expected.boot.version>
            </systemPropertyVariables>
          </configuration>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.4.0</version>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals><goal>jar-no-fork</goal></goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.12.0</version>
          <configuration>
            <doclint>all,-missing</doclint>
            <quiet>true</quiet>
            <detectOfflineLinks>false</detectOfflineLinks>
            <excludePackageNames>io.github.redislock.internal.*</excludePackageNames>
          </configuration>
          <executions>
            <execution>
              <phase>verify</phase>
              <goals><goal>jar</goal></goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <groupId>com.github.siom79.japicmp</groupId>
          <artifactId>japicmp-maven-plugin</artifactId>
          <version>0.27.0</version>
          <configuration>
            <skip>${api.skip}</skip>
            <oldVersion>
              <file>
                <path>${released}/${project.artifactId}/target/${project.artifactId}-${released.version}.jar</path>
              </file>
            </oldVersion>
            <parameter>
              <onlyModified>true</onlyModified>
              <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
              <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
              <ignoreMissingOldVersion>false</ignoreMissingOldVersion>
              <excludes>
                <exclude>io.github.redislock.internal</exclude>
              </excludes>
              <!-- Public classes extend internal ones, which may be renamed or removed. -->
              <breakBuildIfCausedByExclusion>false</breakBuildIfCausedByExclusion>
              <ignoreMissingClassesByRegularExpressions>
                <expression>io\.github\.redislock\..*</expression>
              </ignoreMissingClassesByRegularExpressions>
            </parameter>
          </configuration>
          <executions>
            <execution>
              <goals><goal>cmp</goal></goals>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <parameters>true</parameters>
          <failOnWarning>true</failOnWarning>
          <compilerArgs>
            <arg>-XDcompilePolicy=simple</arg>
            <arg>--should-stop=ifError=FLOW</arg>
          </compilerArgs>
          <annotationProcessorPaths>
            <path>
              <groupId>org.projectlombok</groupId>
              <artifactId>lombok</artifactId>
              <version>${lombok.version}</version>
            </path>
            <path>
              <groupId>com.google.errorprone</groupId>
              <artifactId>error_prone_core</artifactId>
              <version>2.42.0</version>
            </path>
            <path>
              <groupId>com.uber.nullaway</groupId>
              <artifactId>nullaway</artifactId>
              <version>0.14.4</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>${errorprone} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.github.redislock</arg>
              </compilerArgs>
            </configuration>
          </execution>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>${errorprone} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=io.github.redislock</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <palantirJavaFormat>
              <version>2.103.0</version>
            </palantirJavaFormat>
          </java>
        </configuration>
        <executions>
          <execution>
            <goals><goal>check</goal></goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Every test. Naming tests with -Dtest does the same, so that a named test is never left out. -->
      <id>thorough</id>
      <activation>
        <property><name>test</name></property>
      </activation>
      <properties>
        <excludedGroups/>
        <argLine/>
      </properties>
    </profile>
    <profile>
      <!-- Compares the API with the last release, which .ci/build-released has built in the folder -Dreleased. -->
      <id>api</id>
      <activation>
        <property><name>released</name></property>
      </activation>
      <properties>
        <api.skip>false</api.skip>
      </properties>
    </profile>
    <profile>
      <!-- With `deploy`, writes what Maven Central asks for to target/release. It uploads nothing. -->
      <id>release</id>
      <properties>
        <altDeploymentRepository>folder::file:${maven.multiModuleProjectDirectory}/target/release</altDeploymentRepository>
        <maven.install.skip>true</maven.install.skip>
        <test-jar.phase>none</test-jar.phase>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-enforcer-plugin</artifactId>
            <version>3.6.3</version>
            <inherited>false</inherited>
            <executions>
              <execution>
                <goals><goal>enforce</goal></goals>
                <configuration>
                  <rules>
                    <requireProperty>
                      <property>release.url</property>
                      <regex>https://.+</regex>
                      <regexMessage>Maven Central needs the https address of the project's page. Give it in -Drelease.url.</regexMessage>
                      <message>Maven Central needs the https address of the project's page. Give it in -Drelease.url.</message>
                    </requireProperty>
                    <requireProperty>
                      <property>release.git</property>
                      <regex>https://.+</regex>
                      <regexMessage>Maven Central needs the https address from which git clones the project. Give it in -Drelease.git.</regexMessage>
                      <message>Maven Central needs the https address from which git clones the project. Give it in -Drelease.git.</message>
                    </requireProperty>
                    <requireProperty>
                      <property>release.developer</property>
                      <regex>.+</regex>
                      <regexMessage>Maven Central needs a developer's name. Give it in -Drelease.developer.</regexMessage>
                      <message>Maven Central needs a developer's name. Give it in -Drelease.developer.</message>
                    </requireProperty>
                    <requireProperty>
                      <property>release.email</property>
                      <regex>.+@.+</regex>
                      <regexMessage>Maven Central needs that developer's email address. Give it in -Drelease.email.</regexMessage>
                      <message>Maven Central needs that developer's email address. Give it in -Drelease.email.</message>
                    </requireProperty>
                  </rules>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <!-- Fills those properties in, and leaves out the build and the tests' dependencies. -->
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>flatten-maven-plugin</artifactId>
            <version>1.8.0</version>
            <configuration>
              <flattenMode>ossrh</flattenMode>
              <updatePomFile>true</updatePomFile>
              <outputDirectory>${project.build.directory}</outputDirectory>
            </configuration>
            <executions>
              <execution>
                <phase>prepare-package</phase>
                <goals><goal>flatten</goal></goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>org.cyclonedx</groupId>
            <artifactId>cyclonedx-maven-plugin</artifactId>
            <version>2.9.3</version>
            <configuration>
              <includeProvidedScope>false</includeProvidedScope>
              <outputFormat>json</outputFormat>
            </configuration>
            <executions>
              <execution>
                <goals><goal>makeBom</goal></goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-gpg-plugin</artifactId>
            <version>3.2.8</version>
            <executions>
              <execution>
                <!-- After verify, in which the sources and the Javadoc are packed. -->
                <phase>install</phase>
                <goals><goal>sign</goal></goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>

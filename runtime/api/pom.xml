<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>jtally</groupId>
  <artifactId>jtally-test</artifactId>
  <version>@VERSION@</version>
  <name>jtally test API</name>
  <description>Measures exactly what a block of code allocates. Only @AllocationBudget needs JUnit 5.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>
</project>

package io.github.redislock.starter;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockSettings;
import io.github.redislock.autoconfigure.RedisLockAutoConfiguration;
import io.github.redislock.testkit.ChildJvm;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;

/** Devtools turns itself off under JUnit, so each application here has a JVM of its own. */
@Execution(ExecutionMode.SAME_THREAD)
class DevtoolsTest {

    private static final String ANSWER = "assumeNewRedis=";
    private static final String DEVTOOLS_IS_ACTIVE = "Devtools property defaults active";
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    static final class Main {
        public static void main(String[] arguments) {
            ChildJvm.exitWithParent();
            LockSettings settings = SpringApplication.run(RedisLockAutoConfiguration.class, arguments)
                    .getBean(LockSettings.class);
            System.out.println(ANSWER + settings.assumeNewRedis());
        }
    }

    @Test
    void devtoolsTurnsItOnAndTheLogSaysSo() {
        assertThat(run(CLASS_PATH)).contains(ANSWER + true, "lock.assume-new-redis is on, because devtools is active");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-Dlock.assume-new-redis=false",
                "-Dspring.devtools.add-properties=false",
                "-Dspring.devtools.restart.enabled=false",
                "-Dspring.main.cloud-platform=kubernetes"
            })
    @Tag("thorough")
    void theseKeepItOff(String option) {
        assertThat(run(CLASS_PATH, option)).contains(ANSWER + false);
    }

    @Test
    void devtoolsLeftAmongAnApplicationsJarsDoesNotTurnItOn(@TempDir Path folder) {
        List<String> jars = new ArrayList<>();
        for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
            if (Files.isRegularFile(Path.of(entry))) {
                jars.add(entry);
            } else if (!entry.isEmpty() && Files.isDirectory(Path.of(entry))) {
                String jar = folder.resolve(jars.size() + ".jar").toString();
                assertThat(ToolProvider.findFirst("jar")
                                .orElseThrow()
                                .run(System.out, System.err, "cf", jar, "-C", entry, "."))
                        .isZero();
                jars.add(jar);
            }
        }
        assertThat(run(String.join(File.pathSeparator, jars))).contains(DEVTOOLS_IS_ACTIVE, ANSWER + false);
    }

    /** Returns what the application printed. The platform is named because these tests may themselves run on one. */
    private static String run(String classPath, String... options) {
        List<String> arguments = new ArrayList<>(List.of(
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                "-Dlock.strategy=in-memory",
                "-Dspring.main.web-application-type=none",
                "-Dspring.main.cloud-platform=none",
                "-Dspring.docker.compose.enabled=false"));
        arguments.addAll(List.of(options));
        arguments.add(Main.class.getName());
        Queue<String> output = new ConcurrentLinkedQueue<>();
        CompletableFuture<Boolean> answered = new CompletableFuture<>();
        ChildJvm application = new ChildJvm(arguments, line -> {
            output.add(line);
            if (line.startsWith(ANSWER)) {
                answered.complete(true);
            }
        });
        try (application) {
            answered.completeOnTimeout(false, 90, SECONDS).join();
        }
        return String.join("\n", output);
    }
}

package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.testkit.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import reactor.core.publisher.Mono;

/** Statuses and health, over HTTP. */
@ExtendWith(OutputCaptureExtension.class)
class WebTest extends StarterTestBase {

    @RestController
    static class Api {
        @GetMapping("/busy")
        @RedisLocked(value = "secret", maxWait = "0")
        public String busy() {
            return "ran";
        }

        @GetMapping("/later")
        @RedisLocked(value = "secret", maxWait = "0")
        public Mono<String> later() {
            return Mono.just("ran");
        }

        @GetMapping("/unavailable")
        public String unavailable() {
            throw new LockUnavailableException("Lock 'secret' is unavailable");
        }

        @GetMapping("/handled")
        public String handled() {
            throw new LockDeadlockException("secret", List.of(), null);
        }
    }

    @RestControllerAdvice
    static class Handlers {
        @ExceptionHandler(LockDeadlockException.class)
        @ResponseStatus(HttpStatus.TOO_MANY_REQUESTS)
        String own() {
            return "own";
        }
    }

    private final HttpClient http = HttpClient.newHttpClient();
    private String base;

    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void failuresGetTheirStatusAndHealthSaysWhy(String type, CapturedOutput log) throws Exception {
        try (ConfigurableApplicationContext context = SpringApplication.run(
                new Class<?>[] {Application.class, Api.class, Handlers.class},
                Stream.of(
                                "spring.main.web-application-type=" + type,
                                "server.port=0",
                                "server.address=127.0.0.1",
                                "server.shutdown=immediate",
                                "spring.data.redis.host=" + RedisServer.HOST,
                                "spring.data.redis.port=" + server.port(),
                                NEW_REDIS,
                                "spring.autoconfigure.exclude=" + DATABASES,
                                "spring.data.redis.repositories.enabled=false",
                                "server.error.include-message=always",
                                "spring.web.error.include-message=always",
                                "management.endpoints.web.exposure.include=health,redislocks",
                                "management.endpoint.health.show-details=always",
                                "management.endpoint.health.probes.enabled=true")
                        .map("--"::concat)
                        .toArray(String[]::new))) {
            base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
            context.getBean(RedisLock.class).tryLock("secret", "id", 60_000);

            assertThat(get("/busy")).startsWith("409").doesNotContain("secret");
            assertThat(get("/later")).startsWith("409").doesNotContain("secret");
            assertThat(get("/unavailable")).startsWith("503").doesNotContain("secret");
            assertThat(get("/handled")).isEqualTo("429 own");
            assertThat(log).doesNotContain("ERROR");

            assertThat(get("/actuator/redislocks")).contains("secret");
            assertThat(get("/actuator/redislocks?key=secret")).contains("secret");
            assertThat(get("/actuator/redislocks?key=free")).startsWith("200").doesNotContain("secret");

            assertThat(get("/actuator/health/redisLock"))
                    .startsWith("200")
                    .contains("\"transport\":\"direct\"", "restartGrace", "replicaAcks");
            server.call("CONFIG", "SET", "min-replicas-to-write", 1);
            try {
                assertThat(get("/actuator/health/redisLock")).startsWith("503").contains("NOREPLICAS");
                assertThat(get("/actuator/health/liveness")).startsWith("200");
            } finally {
                server.call("CONFIG", "SET", "min-replicas-to-write", 0);
            }
        }
    }

    private String get(String path) throws Exception {
        HttpResponse<String> response = http.send(
                HttpRequest.newBuilder(URI.create(base + path)).build(), HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body();
    }
}

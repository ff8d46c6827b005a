package io.github.redislock.sample;

import static io.github.redislock.testkit.Threads.inThread;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.testkit.ChildJvm;
import io.github.redislock.testkit.Io;
import io.github.redislock.testkit.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A shop in a process of its own, and the means to call it. */
final class Instance implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final int port = RedisServer.freePort();
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private final Queue<String> log = new ConcurrentLinkedQueue<>();
    private final ChildJvm process;

    /** What the process runs. */
    static final class Main {
        public static void main(String[] arguments) {
            ChildJvm.exitWithParent();
            try {
                ShopApplication.main(arguments);
            } catch (RuntimeException alreadyLogged) {
                System.exit(1);
            }
        }
    }

    Instance(String strategy, List<String> redis) {
        List<String> arguments = new ArrayList<>(List.of(
                "-XX:TieredStopAtLevel=1",
                "-Xmx256m",
                Main.class.getName(),
                "--server.port=" + port,
                "--lock.strategy=" + strategy));
        arguments.addAll(redis);
        process = new ChildJvm(arguments, line -> {
            log.add(line);
            if (line.contains("Started ")) {
                started.complete(true);
            }
        });
    }

    void awaitStart() {
        CompletableFuture<?> exited = inThread(process::awaitExit);
        CompletableFuture.anyOf(started, exited).orTimeout(180, SECONDS).join();
        if (!started.isDone()) {
            throw new IllegalStateException("A shop did not start:\n" + String.join("\n", log));
        }
    }

    String call(String method, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + RedisServer.HOST + ":" + port + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(Duration.ofSeconds(90))
                .build();
        HttpResponse<String> response = Io.get(() -> HTTP.send(request, HttpResponse.BodyHandlers.ofString()));
        if (response.statusCode() != 200) {
            throw new IllegalStateException(
                    method + " " + path + " answered " + response.statusCode() + ": " + response.body());
        }
        return response.body();
    }

    @Override
    public void close() {
        process.close();
    }
}

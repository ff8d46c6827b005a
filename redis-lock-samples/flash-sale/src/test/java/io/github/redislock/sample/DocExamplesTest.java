package io.github.redislock.sample;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.transaction.ReactiveLocks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import reactor.core.publisher.Mono;

/** Runs the examples in the usage page, and checks that the page shows this very code. */
class DocExamplesTest {

    @AutoClose
    static final RedisServer server = RedisServer.start();

    @AutoClose
    final RedisLock lock =
            new TokenRedisLock(new StringRedisTemplate(new LettuceConnectionFactory(RedisServer.HOST, server.port())));

    final List<Object> done = new CopyOnWriteArrayList<>();

    @Test
    void theUsagePageShowsThisCode() throws IOException {
        String source =
                squeeze(Files.readString(Path.of("src/test/java/io/github/redislock/sample/DocExamplesTest.java")));
        List<String> examples = blocks("usage.md", "java");
        assertThat(examples).hasSizeGreaterThan(5).allMatch(example -> source.contains(squeeze(example)));
    }

    @Test
    void scopesAndHandles() throws Exception {
        lock.mutex("stock:42").run(Duration.ofSeconds(3), lease -> work(lease.key()));

        try (LockHandle handle = lock.mutex("import").acquire(Duration.ofSeconds(3))) {
            handle.onLost(() -> work("stop the import"));
            work(handle.key());
        }
        assertThat(done).containsExactly("stock:42", "import");
    }

    @Test
    void otherKinds() {
        lock.shared("catalog").run(Duration.ofSeconds(3), lease -> work("read"));

        lock.semaphore("exports", 5).run(Duration.ofSeconds(3), lease -> work("export"));

        lock.allOf(List.of("account:7", "account:3")).run(Duration.ofSeconds(3), lease -> {
            work(lease.fencingTokens().keySet().toString());
        });
        assertThat(done).containsExactly("read", "export", "[account:3, account:7]");
    }

    @Test
    void asynchronousUse() {
        CompletableFuture<Void> sent = lock.mutex("mail")
                .acquireAsync(Duration.ofSeconds(3))
                .thenCompose(handle -> CompletableFuture.runAsync(() -> work("send"))
                        .whenComplete((result, failure) -> handle.close()));
        sent.join();
        assertThat(done).containsExactly("send");
        assertThat(server.call("EXISTS", "lock:mail")).isEqualTo(0L);
    }

    @Test
    void reactiveUse() {
        Mono<String> paid =
                ReactiveLocks.mono(lock.mutex("order:9"), Duration.ofSeconds(3), lease -> Mono.just("paid"));
        assertThat(paid.block()).isEqualTo("paid");
    }

    @Test
    void namingTheOwner() {
        String requestId = UUID.randomUUID().toString();
        if (lock.tryLock("order:9", requestId, 30_000)) {
            try {
                work("ship");
            } finally {
                lock.releaseLock("order:9", requestId);
            }
        }
        assertThat(done).containsExactly("ship");
    }

    @Test
    void theFencingQueryRefusesAStaleHolder() throws IOException {
        JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:mem:fencing;DB_CLOSE_DELAY=-1"));
        jdbc.execute("create table stock as select 1 id, 10 quantity, cast(0 as bigint) fence");
        String update = blocks("guarantees.md", "sql").get(0);
        long stale = lock.mutex("stock:1").call(Duration.ZERO, Lease::fencingToken);
        long fresh = lock.mutex("stock:1").call(Duration.ZERO, Lease::fencingToken);
        assertThat(jdbc.update(update, 9, fresh, 1, fresh)).isOne();
        assertThat(jdbc.update(update, 8, stale, 1, stale)).isZero();
    }

    private void work(String what) {
        done.add(what);
    }

    private static List<String> blocks(String page, String language) throws IOException {
        String text = Files.readString(Path.of(System.getProperty("docs.directory"), page));
        return Pattern.compile("(?s)```(\\w+)\n(.*?)```")
                .matcher(text)
                .results()
                .filter(block -> block.group(1).equals(language))
                .map(block -> block.group(2))
                .toList();
    }

    private static String squeeze(String code) {
        return code.replaceAll("\\s", "");
    }
}

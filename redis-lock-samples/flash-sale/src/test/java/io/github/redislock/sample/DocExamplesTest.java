package io.github.redislock.sample;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.autoconfigure.RedisLockAutoConfiguration;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.testkit.Io;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.transaction.ReactiveLocks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.MapPropertySource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import reactor.core.publisher.Mono;

/** Runs the examples in the manual, and checks that its pages show code that is compiled and run. */
class DocExamplesTest {

    private static final String EXAMPLES =
            ".*/src/.*/(DocExamplesTest|Housekeeping|Edits|OrdersSliceTest|CoroutinesTest|RollingDeployTest|recipes/\\w+)\\.(java|kt)";

    @AutoClose
    static final RedisServer server = RedisServer.start();

    @AutoClose
    final RedisLock lock =
            lockOn(new StringRedisTemplate(new LettuceConnectionFactory(RedisServer.HOST, server.port())));

    final List<Object> done = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @CsvSource({
        "recipes.md, java",
        "usage.md, java",
        "jobs.md, java",
        "testing.md, java",
        "configuration.md, java",
        "migration.md, java",
        "annotation.md, java",
        "annotation.md, kotlin"
    })
    void thePageShowsRealCode(String page, String language) throws IOException {
        String sources;
        try (Stream<Path> files =
                Files.walk(Path.of(System.getProperty("docs.directory")).getParent())) {
            sources = files.filter(file -> file.toString().matches(EXAMPLES))
                    .map(file -> squeeze(Io.get(() -> Files.readString(file))))
                    .collect(Collectors.joining());
        }
        assertThat(blocks(page, language))
                .filteredOn(example -> !example.contains("..."))
                .isNotEmpty()
                .allMatch(example -> sources.contains(squeeze(example)));
    }

    @Test
    void extendingAndDowngrading() throws Exception {
        try (LockHandle handle =
                lock.mutex("upload").expiringAfter(Duration.ofSeconds(5)).acquire(Duration.ZERO)) {
            handle.extend(Duration.ofSeconds(30));
            work("upload a large file");
        }

        ReadWriteLock prices = lock.readWriteLock("prices");
        prices.writeLock().lock();
        try {
            work("write");
            prices.readLock().lock();
        } finally {
            prices.writeLock().unlock();
        }
        work("read");
        prices.readLock().unlock();

        lock.semaphore("exports", 5, 3).run(Duration.ofSeconds(3), lease -> work("large export"));
        assertThat(done).containsExactly("upload a large file", "write", "read", "large export");
    }

    @Test
    void aDeadlock() {
        CompletableFuture<String> other = inThread(() -> lock.mutex("account:7").call(Duration.ZERO, to -> {
            // The later wait gives up, so this one starts once the transfer's is on record in Redis.
            eventually(() -> server.call("KEYS", "*}daccount:3") instanceof List<?> keys && !keys.isEmpty());
            return lock.mutex("account:3").call(Duration.ofSeconds(30), Lease::key);
        }));
        eventually(() -> lock.admin().holders() == 1);
        try {
            lock.mutex("account:3")
                    .run(
                            Duration.ofSeconds(3),
                            from -> lock.mutex("account:7").run(Duration.ofSeconds(30), to -> work("transfer")));
        } catch (LockDeadlockException e) {
            work("retry the transfer");
        }
        assertThat(done).containsExactly("transfer");
        assertThatThrownBy(other::join).hasCauseInstanceOf(LockDeadlockException.class);
    }

    public record Tenant(String id) {}

    static class Shop {
        @RedisLocked(value = "#{@tenant.id()}:order:#{#id}", condition = "#amount > 0", maxHold = "10m")
        public String refund(long id, int amount) {
            return amount > 0 ? CurrentLease.get().key() : "nothing";
        }

        @RedisLocked(value = "price:#{#item}", maxWait = "0", fallback = "lastPrice")
        public int price(String item) {
            return 2;
        }

        int lastPrice(String item) {
            return 1;
        }
    }

    static class TwoLocks {
        @Bean
        @Primary
        RedisLock mainLock(StringRedisTemplate main, LockSettings settings) {
            return new TokenRedisLock(main, settings);
        }

        @Bean
        RedisLock billingLock(StringRedisTemplate billing, LockSettings settings) {
            return new TokenRedisLock(billing, settings);
        }
    }

    @Test
    void annotationsJobsAndASecondRedis() {
        try (RedisServer billing = RedisServer.start();
                AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            Map.of("main", server, "billing", billing)
                    .forEach((name, redis) -> context.registerBean(
                            name,
                            StringRedisTemplate.class,
                            () -> new StringRedisTemplate(
                                    new LettuceConnectionFactory(RedisServer.HOST, redis.port()))));
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("test", Map.of("lock.assume-new-redis", true)));
            context.registerBean("tenant", Tenant.class, "acme");
            context.register(TwoLocks.class, Shop.class, Housekeeping.class, RedisLockAutoConfiguration.class);
            context.refresh();
            Shop shop = context.getBean(Shop.class);

            assertThat(List.of(shop.refund(7, 1), shop.refund(7, 0))).containsExactly("acme:order:7", "nothing");
            assertThat(lock.mutex("price:tv").<Integer, RuntimeException>call(Duration.ZERO, lease -> shop.price("tv")))
                    .isOne();
            context.getBean("billingLock", RedisLock.class).tryLock("invoice", "id", 10_000);
            assertThat(billing.call("EXISTS", "lock:invoice")).isEqualTo(1L);
            eventually(context.getBean(Housekeeping.class)::leads);
            context.getBean(Housekeeping.class).report();
            assertThat((List<?>) server.call("KEYS", "lock:report:tick:*")).hasSize(1);
            eventually(() -> context.getBean(Housekeeping.class).partitions().size() == 4);
            context.getBean(Housekeeping.class).bill();
            assertThat(lock.admin().jobs()).containsKeys("report", "bill:north", "bill:south");
        }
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

    @Test
    void aTokenThatIsStoredBeforeTheReadRefusesAStaleHolderFromThen() throws IOException {
        JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:mem:claim;DB_CLOSE_DELAY=-1"));
        jdbc.execute("create table stock as select 1 id, 10 quantity, cast(0 as bigint) fence");
        String update = blocks("guarantees.md", "sql").get(0);
        String storeToken = blocks("guarantees.md", "sql").get(1);
        long stale = lock.mutex("stock:1").call(Duration.ZERO, Lease::fencingToken);
        long fresh = lock.mutex("stock:1").call(Duration.ZERO, Lease::fencingToken);
        assertThat(jdbc.update(update, 9, stale, 1, stale)).isOne();
        assertThat(jdbc.update(storeToken, fresh, 1, fresh)).isOne();
        assertThat(jdbc.update(update, 8, stale, 1, stale)).isZero();
        assertThat(jdbc.update(update, 8, fresh, 1, fresh)).isOne();
    }

    private static RedisLock lockOn(StringRedisTemplate template) {
        LockSettings settings = LockSettings.defaults().withAssumeNewRedis(true);
        return new TokenRedisLock(template, settings);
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

package io.github.redislock.orders;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.testkit.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** The sample over HTTP, as a user would deploy it. */
class OrderServiceTest {

    @AutoClose
    static final RedisServer redis = RedisServer.start();

    @AutoClose
    final ConfigurableApplicationContext application = OrderApplication.start(
            redis, "--server.port=0", "--spring.datasource.hikari.connection-init-sql=SET LOCK_TIMEOUT 60000");

    final String base = "http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port");
    final HttpClient http = HttpClient.newHttpClient();

    @Test
    void aCrowdBuysExactlyTheStock() throws Exception {
        send("PUT", "/items/1?stock=200");
        List<Integer> answers = new CopyOnWriteArrayList<>();

        inParallel(8, buyer -> {
            for (int i = 0; i < 26; i++) {
                answers.add(send("POST", "/items/1/orders"));
            }
        });

        assertThat(answers)
                .containsOnly(200, 410)
                .filteredOn(status -> status == 200)
                .hasSize(200);
        assertThat(application.getBean(Purchases.class).count()).isEqualTo(200);
        assertThat(application.getBean(Items.class).findById(1L).orElseThrow().getStock())
                .isZero();
    }

    @Test
    void aHolderThatWasOvertakenSellsNothing() throws Exception {
        send("PUT", "/items/1?stock=1");
        application
                .getBean(TransactionTemplate.class)
                .execute(status -> application.getBean(Items.class).storeToken(1, Long.MAX_VALUE));

        assertThatThrownBy(() -> application.getBean(Orders.class).place(1)).isInstanceOf(LockLostException.class);
        assertThat(application.getBean(Purchases.class).count()).isZero();
    }

    /** The first holder stands for one that is paused after the last check of its lease, just before its commit. */
    @Test
    void aLateCommitIsSeenByTheNextHolder() throws Exception {
        send("PUT", "/items/1?stock=1");
        Purchases purchases = application.getBean(Purchases.class);
        Orders unchecked = new Orders(application.getBean(Items.class), purchases);
        LockHandle first = application.getBean(RedisLock.class).mutex("item:1").acquire(ofSeconds(10));

        CompletableFuture<Integer> second = application
                .getBean(TransactionTemplate.class)
                .execute(status -> {
                    try (first) {
                        CurrentLease.runWith(
                                first, () -> assertThat(unchecked.place(1)).isPresent());
                    }
                    CompletableFuture<Integer> answer = inThread(() -> send("POST", "/items/1/orders"));
                    eventually(this::aStatementWaitsForARow);
                    return answer;
                });

        int answer = second.join();
        assertThat(purchases.count()).as("sold, of a stock of 1").isOne();
        assertThat(answer).isEqualTo(410);
    }

    @Test
    void aRequestThatIsWaitingAtShutdownIsStillServed() throws Exception {
        send("PUT", "/items/1?stock=1");
        LockAdmin locks = application.getBean(RedisLock.class).admin();
        redis.call("SET", "order-service:item:1", "another instance", "PX", 60_000);
        CompletableFuture<Integer> answer = inThread(() -> send("POST", "/items/1/orders"));
        eventually(() -> locks.waiters() == 1);

        CompletableFuture<Void> closed = CompletableFuture.runAsync(application::close);
        throughout(ofMillis(500), () -> !answer.isDone());
        redis.call("DEL", "order-service:item:1");

        assertThat(answer.join()).isEqualTo(200);
        closed.join();
    }

    private boolean aStatementWaitsForARow() {
        return !application
                .getBean(JdbcTemplate.class)
                .queryForList("SELECT 1 FROM information_schema.sessions WHERE blocker_id IS NOT NULL")
                .isEmpty();
    }

    private int send(String method, String path) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(base + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .build();
        return http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
    }
}

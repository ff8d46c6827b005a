package io.github.redislock.recipes;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockAdmin;
import io.github.redislock.RedisLock;
import io.github.redislock.testkit.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.jpa.autoconfigure.DataJpaRepositoriesAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;

/** Runs the manual's recipes in two instances of an application, which share a Redis and a database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RecipesTest {

    private static final long DECLINED_CART = 13;

    @EnableAutoConfiguration(
            exclude = {HibernateJpaAutoConfiguration.class, DataJpaRepositoriesAutoConfiguration.class})
    static class Application {}

    final List<Long> charges = new CopyOnWriteArrayList<>();
    final AtomicInteger reportsSent = new AtomicInteger();
    final BlockingQueue<String> messages = new LinkedBlockingQueue<>();
    final List<String> handled = new CopyOnWriteArrayList<>();
    final AtomicInteger partnerCalls = new AtomicInteger();
    final CompletableFuture<Integer> partnerAnswer = new CompletableFuture<>();

    /** Half a day away, so that the real scheduler never comes while a test plays it. */
    final String cron = "0 0 " + LocalTime.now(ZoneOffset.UTC).plusHours(12).getHour() + " * * *";

    final HttpClient http = HttpClient.newHttpClient();
    final RedisServer redis = RedisServer.start();
    final List<ConfigurableApplicationContext> instances = List.of(shop("first"), shop("second"));

    @AfterAll
    void stop() {
        instances.forEach(ConfigurableApplicationContext::close);
        redis.close();
    }

    @Test
    void aCrowdBuysExactlyTheStock() {
        JdbcTemplate jdbc = instances.get(0).getBean(JdbcTemplate.class);
        jdbc.execute("CREATE TABLE stock AS SELECT 1 id, 100 quantity");
        AtomicInteger sold = new AtomicInteger();

        inParallel(8, buyer -> {
            Inventory inventory = instances.get(buyer % 2).getBean(Inventory.class);
            for (int i = 0; i < 15; i++) {
                sold.addAndGet(inventory.sellOne(1) ? 1 : 0);
            }
        });

        assertThat(sold).hasValue(100);
        assertThat(jdbc.queryForObject("SELECT quantity FROM stock", Integer.class))
                .isZero();
    }

    @Test
    void aCartIsChargedOnceWhicheverInstanceGetsTheSecondSubmit() throws Exception {
        assertThat(List.of(submit(0, 1), submit(0, 1), submit(1, 1))).containsExactly(200, 409, 409);
        assertThat(submit(1, 2)).isEqualTo(200);
        assertThat(charges).containsOnlyOnce(1L, 2L);
        assertThat((Long) redis.call("PTTL", "lock:checkout:1")).isBetween(10_001L, 30_000L);
    }

    @Test
    void aSubmitThatFailedCanBeTriedAgainAtOnce() throws Exception {
        assertThat(List.of(submit(0, DECLINED_CART), submit(1, DECLINED_CART))).containsExactly(500, 500);
    }

    @Test
    void theReportIsSentOnceThoughEachSchedulerComes() {
        for (ConfigurableApplicationContext instance : instances) {
            assertThat(instance.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                    .singleElement()
                    .extracting(ScheduledTask::getTask)
                    .satisfies(task -> task.getRunnable().run());
        }
        assertThat(reportsSent).hasValue(1);
    }

    @Test
    void oneInstanceConsumesAndAnotherTakesOverWhenItStops() {
        ConfigurableApplicationContext leader = start("leader", "none", InboxConsumer.class);
        try (leader) {
            messages.add("a");
            eventually(() -> handled.size() == 1);

            try (ConfigurableApplicationContext standby = start("standby", "none", InboxConsumer.class)) {
                eventually(() -> admin(standby).waiters() == 1);
                messages.addAll(List.of("b", "c"));
                eventually(() -> handled.size() == 3);

                leader.close();
                eventually(() -> admin(standby).holders() == 1);
                messages.add("d");
                eventually(() -> handled.size() == 4);
            }
        }
        assertThat(handled).containsExactly("a by leader", "b by leader", "c by leader", "d by standby");
    }

    @Test
    void thePartnerGetsThreeCallsAtATime() {
        List<CompletableFuture<Integer>> quotes = IntStream.range(0, 8)
                .mapToObj(caller -> instances.get(caller % 2).getBean(Quotes.class))
                .map(service -> inThread(() -> service.quote("tv")))
                .toList();
        try {
            eventually(() -> partnerCalls.get() >= 3 && waiters() + partnerCalls.get() == 8);
            assertThat(partnerCalls).hasValue(3);
        } finally {
            partnerAnswer.complete(42);
        }
        assertThat(quotes).map(CompletableFuture::join).containsOnly(42);
        assertThat(partnerCalls).hasValue(8);
    }

    private ConfigurableApplicationContext shop(String name) {
        return start(name, "servlet", Inventory.class, Checkout.class, NightlyReport.class, Quotes.class);
    }

    private ConfigurableApplicationContext start(String name, String web, Class<?>... recipes) {
        return new SpringApplicationBuilder(Application.class)
                .sources(recipes)
                .initializers(context -> addTheReadersOwnCode(context, name))
                .properties(
                        "spring.config.name=recipes", // Not the sample's application.yml, so that defaults apply.
                        "spring.application.name=" + name,
                        "spring.main.web-application-type=" + web,
                        "spring.data.redis.host=" + RedisServer.HOST,
                        "spring.data.redis.port=" + redis.port(),
                        "spring.data.redis.repositories.enabled=false",
                        "spring.datasource.url=jdbc:h2:mem:recipes",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "lock.assume-new-redis=true",
                        "report.cron=" + cron)
                .run();
    }

    private void addTheReadersOwnCode(ConfigurableApplicationContext context, String name) {
        Payments payments = cart -> {
            if (cart == DECLINED_CART) {
                throw new IllegalStateException("The card was declined");
            }
            charges.add(cart);
        };
        Reports reports = reportsSent::incrementAndGet;
        Inbox inbox = () -> handled.add(messages.take() + " by " + name);
        Partner partner = item -> {
            partnerCalls.incrementAndGet();
            return partnerAnswer.join();
        };
        context.getBeanFactory().registerSingleton("payments", payments);
        context.getBeanFactory().registerSingleton("reports", reports);
        context.getBeanFactory().registerSingleton("inbox", inbox);
        context.getBeanFactory().registerSingleton("partner", partner);
    }

    private int submit(int instance, long cart) throws Exception {
        String port = instances.get(instance).getEnvironment().getProperty("local.server.port");
        URI checkout = URI.create("http://127.0.0.1:" + port + "/carts/" + cart + "/checkout");
        HttpRequest request = HttpRequest.newBuilder(checkout)
                .POST(HttpRequest.BodyPublishers.noBody())
                .build();
        return http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
    }

    private long waiters() {
        return instances.stream()
                .mapToLong(instance -> admin(instance).waiters())
                .sum();
    }

    private static LockAdmin admin(ConfigurableApplicationContext instance) {
        return instance.getBean(RedisLock.class).admin();
    }
}

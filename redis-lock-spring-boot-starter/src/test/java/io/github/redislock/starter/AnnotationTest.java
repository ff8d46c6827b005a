package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class AnnotationTest extends StarterTestBase {

    public record Order(@Nullable String id) {}

    interface Payments {
        @RedisLocked("payment:#{#id}")
        String pay(String id);
    }

    static class CardPayments implements Payments {
        @Override
        public String pay(String card) {
            return CurrentLease.get().key();
        }
    }

    @RedisLocked("whole")
    static class Whole {
        public String key() {
            return CurrentLease.get().key();
        }
    }

    static class Service {
        @RedisLocked
        public String byDefault() {
            return CurrentLease.get().key();
        }

        @RedisLocked(value = "${region:eu}:#{#order.id}", maxWait = "${wait:50ms}", lease = "PT1M")
        public <T> T order(Order order, Function<Lease, T> body) {
            return body.apply(CurrentLease.get());
        }

        @RedisLocked({"user:#{#p0}", "sku:#{#skus}"})
        public Set<String> several(Object user, List<String> skus) {
            return CurrentLease.get().fencingTokens().keySet();
        }

        @RedisLocked(value = "job", skipIfBusy = true)
        public void job(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "doc", kind = RedisLocked.Kind.SHARED)
        public void read(Runnable body) {
            body.run();
        }

        @RedisLocked(value = "pool", kind = RedisLocked.Kind.SEMAPHORE, permits = "${size:2}")
        public void pooled(Runnable body) {
            body.run();
        }

        @RedisLocked("outer")
        public String callsItself() {
            return byDefault();
        }

        @RedisLocked("io")
        public void fails() throws IOException {
            throw new IOException("body");
        }
    }

    final ApplicationContextRunner withService = app.withBean(Service.class);

    @ParameterizedTest
    @ValueSource(strings = {"spring.aop.auto=true", "spring.aop.auto=false"})
    void itWorksOnInterfacesClassesAndTypes(String aop) {
        withService
                .withPropertyValues(aop)
                .withBean(CardPayments.class)
                .withBean(Whole.class)
                .run(context -> {
                    assertThat(context.getBean(Payments.class).pay("7")).isEqualTo("payment:7");
                    assertThat(context.getBean(Whole.class).key()).isEqualTo("whole");
                    assertThat(context.getBean(Service.class).byDefault())
                            .isEqualTo(Service.class.getName() + ".byDefault");
                });
    }

    @Test
    void argumentsStayTextAndBadOnesNameMethodAndExpression() {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            assertThat(service.order(new Order("#{1+1}${region}"), Lease::key)).isEqualTo("eu:#{1+1}${region}");
            assertThat(service.<Long>order(new Order("1"), lease -> (Long) server.call("TTL", "lock:eu:1")))
                    .isBetween(50L, 60L);
            assertThat(service.several(1, List.of("b", "a"))).containsExactly("sku:a", "sku:b", "user:1");
            assertThatThrownBy(() -> service.order(new Order(null), Lease::key))
                    .hasMessageContainingAll("Service.order", "#{#order.id}", "null");
            assertThatThrownBy(() -> service.order(null, Lease::key))
                    .hasMessageContainingAll("Service.order", "#{#order.id}");
            assertThatThrownBy(() -> service.several(new Object(), List.of("a")))
                    .hasMessageContaining("no toString()");
            assertThatThrownBy(() -> service.several(1, List.of())).hasMessageContaining("from 1 to 1000 keys");
            assertThatThrownBy(service::fails).isInstanceOf(IOException.class);
        });
    }

    @Test
    void theBodyNeverRunsUnlocked() {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            AtomicBoolean ran = new AtomicBoolean();
            takeElsewhere("eu:1");
            assertThatThrownBy(() -> service.job(() -> service.order(new Order("1"), lease -> ran.getAndSet(true))))
                    .isInstanceOf(LockBusyException.class);
            takeElsewhere("job");
            service.job(() -> ran.set(true));
            server.kill();
            assertThatThrownBy(() -> service.job(() -> ran.set(true))).isInstanceOf(LockUnavailableException.class);
            assertThat(ran).isFalse();
        });
    }

    @Test
    void itPicksTheKind() {
        withService.run(context -> {
            LockAdmin admin = (LockAdmin) context.getBean(RedisLock.class);
            List<String> kinds = new ArrayList<>();
            context.getBean(Service.class)
                    .read(() -> kinds.add(admin.describe("doc").orElseThrow().kind()));
            context.getBean(Service.class)
                    .pooled(() -> kinds.add(admin.describe("pool").orElseThrow().kind()));
            assertThat(kinds).containsExactly("shared", "semaphore");
        });
    }

    @Test
    void askingForTheLeasePastTheProxyFails() {
        assertThatThrownBy(new Service()::byDefault).hasMessageContaining("proxy");
        withService.run(context ->
                assertThatThrownBy(context.getBean(Service.class)::callsItself).hasMessageContaining("proxy"));
    }

    static class Unparsed {
        @RedisLocked("a#{#id +}")
        public void m(String id) {}
    }

    static class Misspelt {
        @RedisLocked("a#{#idd}")
        public void m(String id) {}
    }

    static class NoHash {
        @RedisLocked("a#{id}")
        public void m(String id) {}
    }

    static class NoBraces {
        @RedisLocked("'a' + #id")
        public void m(String id) {}
    }

    static class Private {
        @RedisLocked
        private void m() {}

        void use() {
            m();
        }
    }

    static class Final {
        @RedisLocked
        public final void m() {}
    }

    static class PlainFuture {
        @RedisLocked
        public Future<String> m() {
            return new CompletableFuture<>();
        }
    }

    static class SkipsAResult {
        @RedisLocked(skipIfBusy = true)
        public int m() {
            return 1;
        }
    }

    static class BadDuration {
        @RedisLocked(maxWait = "soon")
        public void m() {}
    }

    static class LeaseWithNoUnit {
        @RedisLocked(lease = "30")
        public void m() {}
    }

    @ParameterizedTest
    @CsvSource({
        "Unparsed, does not parse",
        "Misspelt, unknown parameter #idd",
        "NoHash, unknown parameter id",
        "NoBraces, Write #{#id}",
        "Private, private",
        "Final, final",
        "PlainFuture, cannot follow a Future",
        "SkipsAResult, void",
        "BadDuration, maxWait",
        "LeaseWithNoUnit, no unit"
    })
    void whatCanBeSeenAtStartUpFailsThere(String type, String words) throws Exception {
        assertStartFails(app.withBean(Class.forName(getClass().getName() + "$" + type)), type + ".m", words);
    }
}

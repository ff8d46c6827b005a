package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockLostException;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Beans in keys, conditions, a maximum hold, and what a method gives when its lock is busy. */
class AttributesTest extends StarterTestBase {

    public static class Tenant {
        public String id(String hint) {
            return "acme" + hint;
        }
    }

    static class Service {
        @RedisLocked("#{@tenant.id(#id)}:order")
        public String byTenant(String id) {
            return CurrentLease.get().key();
        }

        @RedisLocked(value = "k", condition = "#guarded", maxWait = "0")
        public String sometimes(Object guarded, Supplier<String> body) {
            return body.get();
        }

        @RedisLocked(value = "k", condition = "@tenant.id(#hint) == 'acme!'", maxWait = "0")
        public Mono<String> sometimesLater(String hint) {
            return Mono.just("ran");
        }

        @RedisLocked(value = "k", maxHold = "200ms")
        public void slow() {
            Lease lease = CurrentLease.get();
            eventually(ofSeconds(3), () -> !lease.isHeld());
        }

        @RedisLocked(value = "k", skipIfBusy = true)
        public Optional<String> optional() {
            return Optional.of("ran");
        }

        @RedisLocked(value = "k", skipIfBusy = true)
        public Mono<String> mono(Mono<String> work) {
            return work;
        }

        @RedisLocked(value = "k", skipIfBusy = true)
        public Flux<String> flux() {
            return Flux.just("ran");
        }

        @RedisLocked(value = "k", maxWait = "0", fallback = "cachedPrice")
        public int price(String item) {
            return 1;
        }

        int cachedPrice(String item, LockBusyException busy) {
            return item.length() + busy.keys().size();
        }

        @RedisLocked(value = "k", maxWait = "0", fallback = "stageInstead")
        public CompletableFuture<String> stage() {
            return CompletableFuture.completedFuture("ran");
        }

        CompletableFuture<String> stageInstead() {
            return CompletableFuture.completedFuture("instead");
        }
    }

    final ApplicationContextRunner withService = app.withBean(Service.class).withBean("tenant", Tenant.class);

    @Test
    void aKeyCallsABeanAndItsArgumentStaysText() {
        withService.run(context -> assertThat(context.getBean(Service.class).byTenant("#{@tenant}"))
                .isEqualTo("acme#{@tenant}:order"));
    }

    @Test
    void aFalseConditionRunsWithNoLockAndNoLease() {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            assertThatIllegalStateException()
                    .isThrownBy(() -> service.sometimes(
                            true,
                            () -> service.sometimes(
                                    false, () -> CurrentLease.get().key())));
            takeElsewhere("k");
            assertThat(service.sometimes(false, () -> "ran")).isEqualTo("ran");
            assertThat(service.sometimesLater("").block(LONG)).isEqualTo("ran");
            assertThatThrownBy(() -> service.sometimes(true, () -> "ran")).isInstanceOf(LockBusyException.class);
            assertThatThrownBy(service.sometimesLater("!")::block).isInstanceOf(LockBusyException.class);
            for (Object neither : Arrays.asList(null, "false", 0)) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> service.sometimes(neither, () -> "ran"))
                        .withMessageContaining("true or false");
            }
        });
    }

    @Test
    void aMethodLosesItsLockAfterItsMaximumHold() {
        withService.run(context ->
                assertThatThrownBy(context.getBean(Service.class)::slow).isInstanceOf(LockLostException.class));
    }

    @Test
    void aBusyLockGivesNothingOrTheFallback() {
        withService.run(context -> {
            Service service = context.getBean(Service.class);
            assertThat(List.of(
                            service.optional().orElseThrow(),
                            service.flux().blockLast(LONG),
                            service.stage().join()))
                    .containsOnly("ran");
            assertThatThrownBy(service.mono(Mono.error(new LockBusyException("another lock")))::block)
                    .hasMessage("another lock");
            takeElsewhere("k");
            assertThat(service.optional()).isEmpty();
            assertThat(service.mono(Mono.just("ran")).blockOptional(LONG)).isEmpty();
            assertThat(service.flux().collectList().block(LONG)).isEmpty();
            assertThat(service.price("tv")).isEqualTo(3);
            assertThat(service.stage().join()).isEqualTo("instead");
        });
    }

    static class WrongFallback {
        @RedisLocked(fallback = "other")
        public int m() {
            return 1;
        }

        public String other() {
            return "";
        }
    }

    static class WrongCondition {
        @RedisLocked(condition = "guarded")
        public void m(boolean guarded) {}
    }

    static class MaxHoldWithNoUnit {
        @RedisLocked(maxHold = "10")
        public void m() {}
    }

    static class NothingToRelease {
        @RedisLocked(releaseOnFailure = true)
        public void m() {}
    }

    static class NotScheduled {
        @RedisLocked(oncePerTick = true)
        public void m() {}
    }

    static class JobWithNoName {
        @Scheduled(initialDelay = 1000)
        @RedisLocked(oncePerTick = true)
        public void m() {}
    }

    @ParameterizedTest
    @CsvSource({
        "WrongFallback, no fallback 'other'",
        "WrongCondition, unknown parameter guarded",
        "MaxHoldWithNoUnit, no unit",
        "NotScheduled, needs @Scheduled",
        "JobWithNoName, needs a name",
        "NothingToRelease, releaseOnFailure needs a minHold"
    })
    void aMistakeStopsStartUp(String type, String words) throws Exception {
        assertStartFails(app.withBean(Class.forName(getClass().getName() + "$" + type)), type + ".m", words);
    }
}

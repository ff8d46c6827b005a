package io.github.redislock.starter;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.annotation.RedisLocked;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** A call that succeeded blocks its repeat, and one that failed can be tried again at once. */
class DoubleSubmitTest extends StarterTestBase {

    static class Payments {
        @RedisLocked(value = "pay", minHold = "30s", releaseOnFailure = true, maxWait = "0")
        public String blocking(Supplier<String> charge) {
            return charge.get();
        }

        @RedisLocked(value = "pay", minHold = "30s", releaseOnFailure = true, maxWait = "0")
        public CompletableFuture<String> future(Supplier<String> charge) {
            return CompletableFuture.supplyAsync(charge);
        }

        @RedisLocked(value = "pay", minHold = "30s", releaseOnFailure = true, maxWait = "0")
        public Mono<String> mono(Supplier<String> charge) {
            return Mono.fromSupplier(charge);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"blocking", "future", "mono"})
    void onlyASuccessBlocksItsRepeat(String style) {
        app.withBean(Payments.class).run(context -> {
            Payments payments = context.getBean(Payments.class);
            Function<Supplier<String>, String> pay = charge -> switch (style) {
                case "blocking" -> payments.blocking(charge);
                case "future" -> payments.future(charge).join();
                default -> requireNonNull(payments.mono(charge).block());
            };

            assertThatThrownBy(() -> pay.apply(() -> {
                        throw new IllegalStateException("declined");
                    }))
                    .hasMessageContaining("declined");
            assertThat(pay.apply(() -> "paid")).isEqualTo("paid");

            assertThatThrownBy(() -> pay.apply(() -> "paid twice")).hasMessageContaining("still busy");
            assertThat((Long) server.call("TTL", "lock:pay")).isBetween(15L, 30L);
        });
    }
}

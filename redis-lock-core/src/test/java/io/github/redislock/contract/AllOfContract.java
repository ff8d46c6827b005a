package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.support.Occupancy;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

interface AllOfContract extends Fleet {

    @Test
    default void oppositeOrdersBothProgress() {
        String x = key();
        String y = key();
        Occupancy occupancy = new Occupancy();
        inParallel(6, thread -> {
            for (int i = 0; i < 15; i++) {
                any(thread)
                        .allOf(thread % 2 == 0 ? List.of(x, y) : List.of(y, x, y))
                        .run(Rig.LONG, lease -> occupancy.visit());
            }
        });
        assertThat(occupancy.most()).isOne();
        assertThat(occupancy.visits()).isEqualTo(90);
    }

    @Test
    default void aFailedAttemptHoldsNothing() throws Exception {
        List<String> keys = List.of("1" + key(), "2" + key(), "3" + key());
        try (LockHandle middle = b().mutex(keys.get(1)).acquire(Rig.LONG)) {
            assertThat(a().allOf(keys).tryAcquire()).isEmpty();
            assertThat(keys).filteredOn(this::exists).containsExactly(middle.key());
            assertThat(a().allOf(keys).tryAcquire(ofMillis(200))).isEmpty();
            assertThat(keys).filteredOn(this::exists).containsExactly(middle.key());
        }
    }

    @Test
    default void aThousandKeysEachGetAToken() throws Exception {
        List<String> keys = Stream.generate(this::key).limit(1000).sorted().toList();
        try (LockHandle all = a().allOf(keys).acquire(Rig.LONG)) {
            assertThat(all.fencingTokens().keySet()).containsExactlyElementsOf(keys);
            assertThat(all.fencingTokens()).containsEntry(all.key(), all.fencingToken());
            assertThat(b().mutex(keys.get(500)).tryAcquire()).isEmpty();
        }
        assertThat(exists(keys.get(500))).isFalse();
    }

    @Test
    default void aFixedLeaseStartsWhenTheLastKeyIsWon() throws Exception {
        List<String> keys = List.of("1" + key(), "2" + key());
        b().tryLock(keys.get(1), "id", 1200);
        LockHandle all = a().allOf(keys).expiringAfter(ofSeconds(1)).acquire(Rig.LONG);
        throughout(ofMillis(400), all::isHeld);
        c().mutex(keys.get(0))
                .run(ofSeconds(5), lease -> assertThat(all.isHeld()).isFalse());
    }

    @Test
    default void aScopeOnSeveralKeysTakesOnlyThoseItLacks() {
        String x = key();
        String y = key();
        a().mutex(x).run(Rig.LONG, outer -> {
            a().allOf(List.of(x, y)).run(Duration.ZERO, both -> {
                assertThat(both.fencingTokens()).containsEntry(x, outer.fencingToken());
                assertThat(a().mutex(y).call(Duration.ZERO, Lease::fencingToken))
                        .isEqualTo(both.fencingTokens().get(y));
            });
            assertThat(List.of(x, y)).filteredOn(this::exists).containsExactly(x);
        });
    }
}

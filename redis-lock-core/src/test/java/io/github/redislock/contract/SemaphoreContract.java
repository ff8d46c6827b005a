package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.support.Occupancy;
import io.github.redislock.support.Rig;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

interface SemaphoreContract extends Fleet {

    @Test
    default void neverMoreHoldersThanPermits() {
        String key = key();
        Occupancy occupancy = new Occupancy();
        Set<Long> tokens = ConcurrentHashMap.newKeySet();
        inParallel(12, thread -> {
            for (int i = 0; i < 20; i++) {
                any(thread).semaphore(key, 3).run(Rig.LONG, lease -> {
                    tokens.add(lease.fencingToken());
                    occupancy.visit();
                });
            }
        });
        assertThat(occupancy.most()).isLessThanOrEqualTo(3);
        assertThat(tokens).hasSize(240);
        eventually(() -> !exists(key));
    }

    @Test
    default void everyPermitIsUsableAndADeadHoldersComesBack() throws Exception {
        String key = key();
        LockHandle dying =
                a().semaphore(key, 2).expiringAfter(ofMillis(800)).tryAcquire().orElseThrow();
        try (LockHandle kept = b().semaphore(key, 2).tryAcquire().orElseThrow();
                LockHandle third = c().semaphore(key, 2).acquire(ofSeconds(5))) {
            assertThat(dying.isHeld()).isFalse();
            assertThat(List.of(kept, third)).allMatch(Lease::isHeld);
            assertThat(a().semaphore(key, 2).tryAcquire()).isEmpty();
        }
    }

    @Test
    default void callersWhoDisagreeAreToldWhileAPermitIsOut() throws Exception {
        String key = key();
        LockHandle permit = a().semaphore(key, 3).acquire(Rig.LONG);
        assertThatThrownBy(() -> b().semaphore(key, 4).acquire(Rig.LONG))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContainingAll(key, "3 permits");
        permit.close();
        b().semaphore(key, 4).tryAcquire().orElseThrow().close();
    }
}

package io.github.redislock.contract;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Party;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Rig;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

interface AdminContract extends Fleet {

    @Test
    default void theListingShowsHoldersTimeLeftAndWaiters() throws Exception {
        String key = key();

        LockHandle holder = a().mutex(key).acquire(Rig.LONG);
        CompletableFuture<LockHandle> waiter = b().shared(key).acquireAsync(Rig.LONG);
        Rig.awaitQueue(c(), key, 1);

        List<HeldLock> locks = Rig.admin(c()).list(1000).locks();

        assertThat(locks)
                .filteredOn(lock -> lock.key().equals(key))
                .singleElement()
                .satisfies(lock -> {
                    assertThat(lock.kind()).isEqualTo("mutex");
                    assertThat(lock.millisLeft()).isBetween(1L, 10_001L);
                    assertThat(lock.holders()).extracting(Party::application).containsExactly("a");
                    assertThat(lock.holders())
                            .extracting(Party::pid)
                            .containsExactly(ProcessHandle.current().pid());
                    assertThat(lock.waiting()).extracting(Party::application).containsExactly("b");
                });
        assertThat(Rig.admin(c()).forceRelease(key())).isFalse();
        holder.close();
        waiter.join().close();
    }

    @Test
    default void theListingIsBounded() {
        a().allOf(List.of(key(), key(), key())).run(Rig.LONG, lease -> {
            LockAdmin.Listing listing = Rig.admin(b()).list(2);
            assertThat(listing.locks()).hasSize(2);
            assertThat(listing.truncated()).isTrue();
        });
    }

    @ParameterizedTest
    @EnumSource
    default void aForcedReleaseTellsTheHolderAndServesTheWaiter(AnyKind kind) throws Exception {
        String key = key();
        LockHandle holder = kind.of(a(), key).expiringAfter(ofMinutes(10)).acquire(Rig.LONG);
        CompletableFuture<LockHandle> waiter = b().mutex(key).acquireAsync(Rig.LONG);
        Rig.awaitQueue(c(), key, 1);

        assertThat(Rig.admin(c()).forceRelease(key)).isTrue();
        assertThat(Rig.lossOf(holder)).succeedsWithin(ofSeconds(5));
        assertThatThrownBy(holder::close).isInstanceOf(LockLostException.class);
        waiter.join().close();
    }
}

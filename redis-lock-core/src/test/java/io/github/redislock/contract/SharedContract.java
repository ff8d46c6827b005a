package io.github.redislock.contract;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.support.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

interface SharedContract extends Fleet {

    @Test
    default void readersShareAndExcludeEveryKindOfWriter() throws Exception {
        String key = key();
        LockHandle first = a().shared(key).tryAcquire().orElseThrow();
        LockHandle second = b().shared(key).tryAcquire().orElseThrow();
        first.close();
        assertThat(a().mutex(key).tryAcquire()).isEmpty();
        assertThat(c().tryLock(key, "id", 1000)).isFalse();
        assertThat(c().semaphore(key, 5).tryAcquire()).isEmpty();
        second.close();
        try (LockHandle writer = c().mutex(key).tryAcquire().orElseThrow()) {
            assertThat(a().shared(key).tryAcquire()).isEmpty();
            assertThat(writer.fencingToken()).isGreaterThan(second.fencingToken());
        }
    }

    @Test
    default void aReaderThatExpiresFreesOnlyItsShare() throws Exception {
        String key = key();
        LockHandle lasting = b().shared(key).acquire(Rig.LONG);
        LockHandle dying = a().shared(key).expiringAfter(ofMillis(300)).acquire(Rig.LONG);
        assertThat(c().mutex(key).tryAcquire(ofMillis(500))).isEmpty();
        assertThat(dying.isHeld()).isFalse();
        lasting.close();
        assertThat(c().tryLock(key, "id", 1000)).isTrue();
    }

    @Test
    default void aWaitingWriterHoldsBackLaterReadersWhoThenEnterTogether() throws Exception {
        String key = key();
        LockHandle reader = a().shared(key).acquire(Rig.LONG);
        CompletableFuture<LockHandle> writer = b().mutex(key).acquireAsync(Rig.LONG);
        Rig.awaitQueue(a(), key, 1);
        assertThat(c().shared(key).tryAcquire()).isEmpty();
        List<CompletableFuture<LockHandle>> readers = IntStream.range(0, 40)
                .mapToObj(number -> (number % 2 == 0 ? a() : c()).shared(key).acquireAsync(Rig.LONG))
                .toList();
        Rig.awaitQueue(a(), key, 3);
        CompletableFuture<LockHandle> laterWriter =
                b().mutex(key).renewing(ofSeconds(9)).acquireAsync(Rig.LONG);

        reader.close();
        writer.join();
        assertThat(readers).noneMatch(CompletableFuture::isDone);
        writer.join().close();
        List<LockHandle> together =
                readers.stream().map(CompletableFuture::join).toList();
        assertThat(together)
                .allMatch(Lease::isHeld)
                .extracting(Lease::fencingToken)
                .doesNotHaveDuplicates();
        assertThat(laterWriter).isNotDone();
        together.forEach(LockHandle::close);
        laterWriter.join().close();
    }

    @Test
    default void concurrentAttemptsToReadAreNotContention() {
        String key = key();
        inParallel(12, thread -> {
            for (int i = 0; i < 5; i++) {
                any(thread).shared(key).tryAcquire().orElseThrow().close();
            }
        });
        assertThat(exists(key)).isFalse();
    }

    @Test
    default void anUpgradeIsRefusedAtOnce() {
        String key = key();
        Duration forEver = Duration.ofDays(1);
        a().shared(key).run(Rig.LONG, lease -> {
            assertThatThrownBy(() -> a().mutex(key).run(forEver, inner -> {})).hasMessageContaining("upgrade");
            assertThatThrownBy(() -> a().mutex(key).acquire(forEver)).hasMessageContaining("upgrade");
            assertThat(a().shared(key).call(Duration.ZERO, Lease::fencingToken)).isEqualTo(lease.fencingToken());
        });
    }
}

package io.github.redislock.contract;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.spi.ILoggingEvent;
import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.InMemoryRedisLock;
import io.github.redislock.support.Rig;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** The contract with no Redis, and what the in-memory lock offers to tests. */
class InMemoryContractTest extends LockContract {

    private final InMemoryRedisLock store = rig.own(new InMemoryRedisLock());

    @Override
    Function<String, RedisLock> processes() {
        return name -> rig.own(store.anotherProcess(name));
    }

    @Override
    public void takeAway(String key) {
        store.revoke(key);
    }

    @Override
    public boolean exists(String key) {
        return store.describe(key).isPresent();
    }

    @Test
    void aRevokedLeaseIsLostAtOnce() {
        LockHandle handle = a().mutex("revoked").tryAcquire().orElseThrow();
        assertThat(store.revoke("revoked")).isTrue();
        assertThat(handle.isHeld()).isFalse();
        assertThat(store.revoke("revoked")).isFalse();
    }

    @Test
    void aProcessThatIsCutOffIsUnavailableAndLosesItsLeaseFirst() throws Exception {
        try (InMemoryRedisLock cutOff = store.anotherProcess()) {
            LockHandle handle = cutOff.mutex("cut").renewing(ofMillis(300)).acquire(Rig.LONG);
            cutOff.setReachable(false);
            assertThatThrownBy(() -> cutOff.mutex("other").tryAcquire()).isInstanceOf(LockUnavailableException.class);
            assertThatThrownBy(() -> cutOff.tryLock("other", "id", 1000)).isInstanceOf(LockUnavailableException.class);
            a().mutex("cut").run(Rig.LONG, lease -> assertThat(handle.isHeld()).isFalse());
            cutOff.setReachable(true);
            assertThat(cutOff.mutex("other").call(Rig.LONG, Lease::isHeld)).isTrue();
        }
    }

    @Test
    void aDisagreementOnASizeIsWarnedOfOnce() {
        List<ILoggingEvent> log = rig.log();
        String key = key();
        a().semaphore(key, 2).run(Rig.LONG, lease -> {
            b().semaphore(key, 3).run(Rig.LONG, first -> {});
            b().semaphore(key, 3).run(Rig.LONG, second -> {});
        });
        assertThat(log)
                .filteredOn(event -> event.getFormattedMessage().contains(key))
                .singleElement()
                .asString()
                .contains("WARN", "3 permits", "2 for others");
    }

    @Test
    void aNewInstanceSharesNothingAndSaysSo() {
        List<ILoggingEvent> log = rig.log();
        try (InMemoryRedisLock separate = new InMemoryRedisLock()) {
            a().mutex("same")
                    .run(
                            Rig.LONG,
                            lease -> assertThat(separate.tryLock("same", "id", 1000))
                                    .isTrue());
        }
        assertThat(log).anyMatch(event -> event.getMessage().contains("only within this JVM"));
    }
}

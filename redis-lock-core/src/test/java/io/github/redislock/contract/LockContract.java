package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;
import static java.time.Duration.ofSeconds;

import io.github.redislock.RedisLock;
import io.github.redislock.support.Rig;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What every store promises. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Execution(ExecutionMode.SAME_THREAD)
abstract class LockContract
        implements CallerOwnedContract,
                MutexContract,
                ScopeContract,
                SharedContract,
                SemaphoreContract,
                AllOfContract,
                EveryKindContract,
                AdminContract,
                LeaseControlContract,
                DeadlockContract,
                LeadershipContract,
                SharedLeadershipContract,
                JobContract {

    final Rig rig = new Rig();

    private List<RedisLock> processes;

    /** Sets the store up, and returns what makes a process on it, given its name. */
    abstract Function<String, RedisLock> processes();

    @BeforeAll
    void start() {
        processes = Stream.of("a", "b", "c").map(processes()).toList();
    }

    @AfterEach
    void nothingIsLeftInTheProcesses() {
        eventually(
                ofSeconds(10),
                () -> processes.stream().map(Rig::admin).allMatch(admin -> admin.holders() + admin.waiters() == 0));
    }

    @AfterAll
    void stop() throws Exception {
        rig.close();
    }

    @Override
    public RedisLock a() {
        return processes.get(0);
    }

    @Override
    public RedisLock b() {
        return processes.get(1);
    }

    @Override
    public RedisLock c() {
        return processes.get(2);
    }
}

package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The whole contract, on one stack and topology. */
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
                AdminContract {

    final Rig rig = new Rig();

    private final Stack stack;
    private List<RedisLock> processes;
    private StringRedisTemplate redis;

    LockContract(Stack stack) {
        this.stack = stack;
    }

    abstract Endpoint deploy();

    @BeforeAll
    void start() {
        Endpoint endpoint = deploy();
        redis = rig.template(stack.client, new Endpoint(endpoint.configuration(), endpoint.certificate(), false));
        processes = Stream.of("a", "b", "c")
                .map(name -> rig.lock(stack, endpoint, LockSettings.defaults().withApplicationName(name)))
                .toList();
    }

    @AfterEach
    void nothingIsLeftInTheProcesses() {
        eventually(() -> processes.stream().map(Rig::admin).allMatch(admin -> admin.holders() + admin.waiters() == 0));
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

    @Override
    public StringRedisTemplate redis() {
        return redis;
    }

    @Override
    public Stack stack() {
        return stack;
    }
}

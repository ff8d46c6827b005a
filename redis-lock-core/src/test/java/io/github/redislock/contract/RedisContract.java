package io.github.redislock.contract;

import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Stack;
import java.util.function.Function;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The whole contract, on one stack and topology. */
abstract class RedisContract extends LockContract implements RedisDataContract {

    private final Stack stack;
    private StringRedisTemplate redis;

    RedisContract(Stack stack) {
        this.stack = stack;
    }

    abstract Endpoint deploy();

    RedisLock process(Endpoint endpoint, LockSettings settings) {
        return rig.lock(stack, endpoint, settings);
    }

    @Override
    Function<String, RedisLock> processes() {
        Endpoint endpoint = deploy();
        redis = rig.template(stack.client, new Endpoint(endpoint.configuration(), endpoint.certificate(), false));
        return name -> process(endpoint, LockSettings.defaults().withApplicationName(name));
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

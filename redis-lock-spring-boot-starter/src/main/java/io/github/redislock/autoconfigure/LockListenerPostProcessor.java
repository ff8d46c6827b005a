package io.github.redislock.autoconfigure;

import io.github.redislock.LockAdmin;
import io.github.redislock.LockListener;
import io.github.redislock.RedisLock;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Adds a listener to each lock as it is made, so that it also hears what other beans do while they start. */
@RequiredArgsConstructor
final class LockListenerPostProcessor implements BeanPostProcessor {

    private final LockListener listener;
    private final Set<LockAdmin> served = ConcurrentHashMap.newKeySet();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof RedisLock lock) {
            Admins.of(lock).filter(served::add).ifPresent(admin -> admin.addListener(listener));
        }
        return bean;
    }
}

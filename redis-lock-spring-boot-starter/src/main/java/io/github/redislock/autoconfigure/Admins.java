package io.github.redislock.autoconfigure;

import io.github.redislock.LockAdmin;
import io.github.redislock.RedisLock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;

/** Finds the {@link LockAdmin} behind each {@link RedisLock} bean. */
final class Admins {

    private Admins() {}

    /** A decorator and its delegate may both be beans, and count once. */
    static List<LockAdmin> of(ObjectProvider<RedisLock> locks) {
        return locks.stream().flatMap(lock -> of(lock).stream()).distinct().toList();
    }

    /** Returns nothing for a mock, or for an implementation of the application's own that has none. */
    static Optional<LockAdmin> of(RedisLock lock) {
        try {
            return Optional.ofNullable(lock.admin());
        } catch (UnsupportedOperationException none) {
            return Optional.empty();
        }
    }

    /** Of a decorator and its delegate, gives the first. */
    static Map<String, LockAdmin> byName(ListableBeanFactory beans) {
        Map<String, LockAdmin> admins = new LinkedHashMap<>();
        beans.getBeansOfType(RedisLock.class)
                .forEach((name, lock) -> of(lock).filter(admin -> !admins.containsValue(admin))
                        .ifPresent(admin -> admins.put(name, admin)));
        return admins;
    }
}

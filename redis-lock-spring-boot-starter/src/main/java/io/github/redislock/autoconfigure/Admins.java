package io.github.redislock.autoconfigure;

import io.github.redislock.LockAdmin;
import io.github.redislock.RedisLock;
import java.util.List;
import java.util.Optional;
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
}

package io.github.redislock.annotation;

import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.BeanNotOfRequiredTypeException;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;

/** The {@link RedisLock} bean that an annotated method uses. It is looked up when first needed. */
@RequiredArgsConstructor
final class LockChoice {

    private final String description;
    private final String beanName;
    private final ListableBeanFactory beans;

    private volatile @Nullable RedisLock found;

    /** Throws, naming the method, if there is no such bean or the choice is ambiguous. */
    RedisLock get() {
        RedisLock lock = found;
        if (lock == null) {
            lock = find();
            found = lock;
        }
        return lock;
    }

    /** Returns the lock behind any decorators, which they need not have been written to pass jobs on to. */
    RedisLock undecorated() {
        if (get().admin() instanceof RedisLock lock) {
            return lock;
        }
        throw mocked();
    }

    Lockable real(@Nullable Lockable lockable) {
        if (lockable == null) {
            throw mocked();
        }
        return lockable;
    }

    /** A mock answers null to everything, and would never run the method. */
    IllegalStateException mocked() {
        return new IllegalStateException(
                description
                        + ": the RedisLock bean seems to be a mock, which cannot run the method. Remove the mock and put "
                        + "@AutoConfigureRedisLock on the test, or set lock.strategy=in-memory. InMemoryRedisLock can be busy, lose a lease and be unreachable");
    }

    private RedisLock find() {
        List<String> names = List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, RedisLock.class));
        try {
            return beanName.isEmpty() ? beans.getBean(RedisLock.class) : beans.getBean(beanName, RedisLock.class);
        } catch (NoSuchBeanDefinitionException | BeanNotOfRequiredTypeException e) {
            String wanted = beanName.isEmpty() ? "one RedisLock bean" : "the RedisLock bean '" + beanName + "'";
            throw new IllegalStateException(
                    description + " needs " + wanted + ", but there are " + names
                            + ". Name one with lock = \"...\", or mark one @Primary",
                    e);
        }
    }
}

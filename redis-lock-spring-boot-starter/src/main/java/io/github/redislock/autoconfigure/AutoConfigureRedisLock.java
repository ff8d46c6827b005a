package io.github.redislock.autoconfigure;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/**
 * For a test class: turns {@code @RedisLocked} on in a slice such as {@code @DataJpaTest}, and makes the
 * {@code RedisLock} bean an {@link io.github.redislock.strategy.InMemoryRedisLock}, whatever {@code lock.strategy} says.
 * It is reset after each test. A lock bean of the application's own is kept, and the settings bean has {@code lock.assume-new-redis} on unless it is set.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@ImportAutoConfiguration({InMemoryLockAutoConfiguration.class, RedisLockAutoConfiguration.class})
public @interface AutoConfigureRedisLock {}

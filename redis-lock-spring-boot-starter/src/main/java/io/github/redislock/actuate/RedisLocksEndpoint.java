package io.github.redislock.actuate;

import io.github.redislock.LockAdmin;
import io.github.redislock.RedisLock;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanNotOfRequiredTypeException;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.lang.Nullable;

/** Shows who holds which lock, across all processes. It uses Spring's {@code @Nullable}, the one that both Boot lines read. */
@Endpoint(id = "redislocks")
@RequiredArgsConstructor
public class RedisLocksEndpoint {

    private static final int LIMIT = 1000;

    /**
     * The result of a forced release.
     *
     * @param released false if the key was not a held lock
     */
    public record Release(String key, boolean released) {}

    private final BeanFactory beans;
    private final boolean forceReleaseEnabled;

    /**
     * Lists the held locks.
     *
     * @param key the one key to look up, in place of a scan
     * @param lock the name of the {@link RedisLock} bean, if there are several
     */
    @ReadOperation
    public LockAdmin.Listing locks(@Nullable String key, @Nullable String lock) {
        return ask(
                lock,
                admin -> key == null
                        ? admin.list(LIMIT)
                        : new LockAdmin.Listing(admin.describe(key).stream().toList(), false));
    }

    @DeleteOperation
    public Release forceRelease(String key, @Nullable String lock) {
        if (!forceReleaseEnabled) {
            throw invalid("Forced release is off. Set lock.endpoint.force-release=true to allow it");
        }
        return new Release(key, ask(lock, admin -> admin.forceRelease(key)));
    }

    private <T> T ask(@Nullable String lock, Function<LockAdmin, T> question) {
        try {
            return question.apply(
                    (lock == null ? beans.getBean(RedisLock.class) : beans.getBean(lock, RedisLock.class)).admin());
        } catch (NoSuchBeanDefinitionException | BeanNotOfRequiredTypeException e) {
            throw invalid("Give the name of one RedisLock bean as the parameter 'lock'");
        } catch (IllegalArgumentException | UnsupportedOperationException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    private static InvalidEndpointRequestException invalid(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }
}

package io.github.redislock.actuate;

import io.github.redislock.JobRun;
import io.github.redislock.LockAdmin;
import io.github.redislock.RedisLock;
import java.util.List;
import java.util.Map;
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

    /**
     * The held locks, and the last run of each job.
     *
     * @param truncated whether the listing stopped at a bound, so that there may be more of either
     */
    public record Overview(List<LockAdmin.HeldLock> locks, boolean truncated, Map<String, JobRun> jobs) {}

    private final BeanFactory beans;
    private final boolean forceReleaseEnabled;

    /**
     * Lists the held locks and the jobs.
     *
     * @param key the one key or job to look up, in place of a scan
     * @param lock the name of the {@link RedisLock} bean, if there are several
     */
    @ReadOperation
    public Overview locks(@Nullable String key, @Nullable String lock) {
        return ask(lock, chosen -> {
            if (key == null) {
                LockAdmin.Listing held = chosen.admin().list(LIMIT);
                return new Overview(
                        held.locks(), held.truncated(), chosen.admin().jobs());
            }
            return new Overview(
                    chosen.admin().describe(key).stream().toList(),
                    false,
                    (chosen.admin() instanceof RedisLock real ? real : chosen)
                            .job(key)
                            .lastRun()
                            .map(run -> Map.of(key, run))
                            .orElse(Map.of()));
        });
    }

    @DeleteOperation
    public Release forceRelease(String key, @Nullable String lock) {
        if (!forceReleaseEnabled) {
            throw invalid("Forced release is off. Set lock.endpoint.force-release=true to allow it");
        }
        return new Release(key, ask(lock, chosen -> chosen.admin().forceRelease(key)));
    }

    private <T> T ask(@Nullable String lock, Function<RedisLock, T> question) {
        try {
            return question.apply(lock == null ? beans.getBean(RedisLock.class) : beans.getBean(lock, RedisLock.class));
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

package io.github.redislock.actuate;

import io.github.redislock.LockAdmin;
import io.github.redislock.RedisLock;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Shows who holds which lock, across all processes. */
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

    private final Supplier<RedisLock> lock;
    private final boolean forceReleaseEnabled;

    @ReadOperation
    public LockAdmin.Listing locks() {
        return admin().list(LIMIT);
    }

    @DeleteOperation
    public Release forceRelease(String key) {
        if (!forceReleaseEnabled) {
            throw invalid("Forced release is off. Set lock.endpoint.force-release=true to allow it");
        }
        try {
            return new Release(key, admin().forceRelease(key));
        } catch (IllegalArgumentException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    private LockAdmin admin() {
        if (lock.get() instanceof LockAdmin admin) {
            return admin;
        }
        throw invalid("The application's own RedisLock does not implement LockAdmin");
    }

    private static InvalidEndpointRequestException invalid(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }
}

package io.github.redislock.web;

import io.github.redislock.LockBusyException;
import io.github.redislock.LockUnavailableException;
import java.util.Optional;
import org.springframework.http.HttpStatus;

/** The answer to a request that could not get its lock. It names no key, which may be somebody's id. */
record LockStatus(HttpStatus status, String reason) {

    static Optional<LockStatus> of(Throwable failure) {
        if (failure instanceof LockBusyException) {
            return Optional.of(new LockStatus(HttpStatus.CONFLICT, "The resource is busy"));
        } else if (failure instanceof LockUnavailableException) {
            return Optional.of(new LockStatus(HttpStatus.SERVICE_UNAVAILABLE, "Locks are unavailable"));
        }
        return Optional.empty();
    }
}

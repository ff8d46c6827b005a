package io.github.redislock.web;

import lombok.extern.slf4j.Slf4j;
import org.springframework.core.Ordered;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/** For WebFlux. It only gives the failure a status, and leaves the page to Boot. */
@Slf4j
public final class WebFluxLockErrors implements WebExceptionHandler, Ordered {

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
        return Mono.error(LockStatus.of(failure)
                .<Throwable>map(answer -> {
                    log.debug("Answering {}", answer.status(), failure);
                    return new ResponseStatusException(answer.status(), answer.reason());
                })
                .orElse(failure));
    }

    /** That of Boot's own handler, which is registered later. An application's handler has this order or a lower one. */
    @Override
    public int getOrder() {
        return -1;
    }
}

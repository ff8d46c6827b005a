package io.github.redislock.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** For Spring MVC. It has no order, so it comes after the application's own handlers. */
@Slf4j
public final class MvcLockErrors implements HandlerExceptionResolver {

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        LockStatus answer = LockStatus.of(failure).orElse(null);
        if (answer == null || response.isCommitted()) {
            return null;
        }
        log.debug("Answering {}", answer.status(), failure);
        try {
            response.sendError(answer.status().value(), answer.reason());
        } catch (IOException clientGone) {
            log.debug("Could not send the answer", clientGone);
        }
        return new ModelAndView();
    }
}

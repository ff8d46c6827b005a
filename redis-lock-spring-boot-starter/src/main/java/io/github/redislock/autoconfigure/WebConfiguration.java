package io.github.redislock.autoconfigure;

import io.github.redislock.web.MvcLockErrors;
import io.github.redislock.web.WebFluxLockErrors;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** HTTP statuses for lock failures that the application does not handle. */
@Configuration(proxyBeanMethods = false)
class WebConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class Mvc {

        @Bean("io.github.redislock.mvcErrors")
        MvcLockErrors errors() {
            return new MvcLockErrors();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class WebFlux {

        @Bean("io.github.redislock.webFluxErrors")
        WebFluxLockErrors errors() {
            return new WebFluxLockErrors();
        }
    }
}

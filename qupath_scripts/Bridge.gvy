// What every script starts with. The ending .gvy keeps such files out of QuPath's menu.

class Bridge {
    /** The extension's compiled classes are used where it is installed, and else the sources beside this file. */
    static void start(Script script, Closure job) {
        def folder = new File(script.binding.getVariable('qupath.script.file')).parentFile
        def loader = new GroovyClassLoader(script.getClass().classLoader)
        loader.resourceLoader = { String name ->
            def source = new File(folder, "${name - 'gastropath.'}.gvy")
            name.startsWith('gastropath.') && source.file ? source.toURI().toURL() : null
        } as GroovyResourceLoader
        loader.loadClass('gastropath.ScriptRun').start(script, folder, job)
    }
}

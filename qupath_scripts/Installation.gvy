package gastropath

import qupath.lib.io.GsonTools

/** What `gastropath install` recorded, in the extension's jar or beside the scripts. */
class Installation {
    static final String FILE = 'gastropath.installation'

    String python
    /** A checksum of the Groovy sources. Python refuses any but its own. */
    String build
    List<String> hiddenClasses

    /** Null where the scripts run without the extension. */
    static Installation ofExtension() {
        def recorded = Installation.getResource(FILE)
        recorded ? parse(recorded.getText('UTF-8')) : null
    }

    static Installation inFolder(File folder) {
        def recorded = new File(folder, FILE)
        parse(recorded.file ? recorded.getText('UTF-8') : '')
    }

    private static Installation parse(String json) {
        Map values = GsonTools.getInstance().fromJson(json, Map) ?: [:]
        new Installation(python: values.python, build: values.build, hiddenClasses: values.hidden ?: [])
    }

    ProcessBuilder command(List module) {
        if (!python || !new File(python).file)
            throw new IllegalStateException(
                "Gastropath's Python was not found (${python ?: 'none is recorded'}). " +
                'Run "gastropath install" in a terminal.')
        new ProcessBuilder(([python, '-P', '-u', '-X', 'utf8', '-m'] + module)*.toString())
    }
}

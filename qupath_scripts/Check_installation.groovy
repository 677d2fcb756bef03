// Gastropath: press Run to check the installation.

def common = new File(new File(binding.getVariable('qupath.script.file')).parentFile, 'Bridge.gvy')
new GroovyClassLoader(getClass().classLoader).parseClass(common.getText('UTF-8')).start(this) {
    it.command(['doctor', '--folder', it.folder.parent])
}
